import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { forgetAnswers, messageOf, useAnswer, waits } from "./client";
import { fileName } from "./format";
import { setMeasure } from "./measure";
import { FilterBar } from "./parts/FilterBar";
import { Help } from "./parts/Help";
import { Controls } from "./parts/jobs";
import { Overview } from "./parts/Overview";
import { Progress } from "./parts/Progress";
import { Icon, Problem } from "./parts/small";
import { Tip } from "./parts/Tip";
import { go, NO_SCOPE, usePlace } from "./place";
import { isLive, type Summary, start } from "./protocol";
import { switchTheme } from "./theme";
import { PROJECT, type View, viewsOf } from "./views/all";
import { Project } from "./views/Project";

const LIVE_PERIOD = 2000;

/** A result that is still growing is read again and again, whenever the server is free. */
function useSummary(result: string) {
  const question = { results: [result], scope: NO_SCOPE };
  const reply = useAnswer("summary", result ? question : null);
  const summary = reply.question?.results[0] === result ? reply.answer : undefined;
  useEffect(() => {
    if (!isLive || summary?.status !== "running") return undefined;
    const timer = setInterval(
      () => waits.value.length || document.hidden || forgetAnswers(),
      LIVE_PERIOD,
    );
    return () => clearInterval(timer);
  }, [summary]);
  return { summary, error: reply.error };
}

function useShortcuts(views: View[], showHelp: () => void) {
  useEffect(() => {
    const focus = (selector: string) => document.querySelector<HTMLElement>(selector)?.focus();
    const onKeyDown = (event: KeyboardEvent) => {
      const isTyping = (event.target as Element).matches("input, select, dialog *");
      const view = views[Number(event.key) - 1];
      const action = {
        "/": () => focus(".search"),
        g: () => focus(".view [tabindex]"),
        x: () => go({ filter: null, time: null }),
        "?": showHelp,
      }[event.key];
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !(view || action)) return;
      event.preventDefault();
      if (view) go({ view: view.name });
      action?.();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}

function SideBar({
  groups,
  shown,
  showHelp,
}: {
  groups: View[][];
  shown?: View;
  showHelp: () => void;
}) {
  const place = usePlace();
  const tipOf = (name: string, title: string) => {
    const key = groups.flat().findIndex((view) => view.name === name) + 1;
    return key < 10 ? `${title} ( ${key} )` : `${title} `;
  };
  return (
    <nav aria-label="Views">
      <div class="brand">
        <Icon path="M1 2h14v3H1zM1 6.5h10v3H1zM4 11h5v3H4z" />
        <span>Dwell</span>
      </div>
      {groups.map((views) => (
        <div key={views[0]?.name}>
          {views.map(({ name, title, icon }) => (
            <a
              key={name}
              href={place.link({ view: name })}
              data-tip={tipOf(name, title)}
              aria-current={name === shown?.name ? "page" : undefined}
            >
              <Icon path={icon} />
              <span>{title}</span>
            </a>
          ))}
        </div>
      ))}
      <div class="tools">
        <button
          type="button"
          class="quiet"
          aria-label="Light or dark"
          data-tip="Light or dark"
          onClick={switchTheme}
        >
          <Icon path="M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a4.6 4.6 0 0 0 7 7z" />
        </button>
        <button
          type="button"
          class="quiet"
          aria-label="Keys"
          data-tip="Keys ( ? )"
          onClick={showHelp}
        >
          <Icon path="M1.5 4h13v8h-13zM5 9.5h6M4.2 6.5h.1M6.7 6.5h.1M9.2 6.5h.1M11.7 6.5h.1" />
        </button>
      </div>
    </nav>
  );
}

function Title({ result, summary }: { result: string; summary?: Summary }) {
  const status = summary?.status ?? "complete";
  return (
    <header class="title">
      <strong data-tip={result}>{fileName(result)}</strong>
      {summary && <span class="badge">{summary.analysis}</span>}
      {status !== "complete" && (
        <span class={`badge ${status === "running" ? "live" : "bad"}`}>{status}</span>
      )}
      <code class="aside cut grow" data-tip={summary?.command}>
        {summary?.command}
      </code>
      {start.filters?.map((text) => (
        <span class="chip" key={text}>
          {text}
        </span>
      ))}
      {isLive && status === "running" && <Controls result={result} onDone={forgetAnswers} />}
    </header>
  );
}

function Body({ view, summary }: { view: View; summary: Summary }) {
  const [error] = useErrorBoundary();
  return (
    <div class="view">{error ? <Problem text={messageOf(error)} /> : view.show?.({ summary })}</div>
  );
}

export function App() {
  const place = usePlace();
  const { result } = place;
  const { summary, error } = useSummary(result);
  const event = summary?.events.find(({ name }) => name === place.scope.event);
  setMeasure(event?.isClock ? null : (place.scope.event ?? summary?.measure));
  const groups = viewsOf(summary, !!result);
  const views = groups.flat();
  const view = views.find(({ name }) => name === place.view) ?? views[0] ?? PROJECT;
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = () => help.current?.showModal();
  useShortcuts(views, showHelp);
  document.title = [fileName(result), view.title, "Dwell"].filter(Boolean).join(" · ");
  return (
    <>
      <SideBar groups={groups} shown={view} showHelp={showHelp} />
      <main aria-busy={view !== PROJECT && !summary && !error}>
        {view === PROJECT ? (
          <Project />
        ) : (
          <>
            <Title result={result} summary={summary} />
            <Problem text={error} />
            {summary && isLive && <FilterBar summary={summary} />}
            {summary && view.name !== "timeline" && (
              <Overview key={`${result} ${event?.name}`} elapsed={summary.elapsed} />
            )}
            {summary && (
              <Body key={`${result} ${view.name} ${event?.name}`} view={view} summary={summary} />
            )}
          </>
        )}
        <Progress />
        <Tip />
      </main>
      <Help dialog={help} />
    </>
  );
}
