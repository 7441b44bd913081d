// Whatever the summary report gives, with the way on from each part.

import { useAnswer } from "../client";
import { definitionOf, headingOf } from "../definitions";
import { cellText, fixed, percent } from "../format";
import { measure } from "../measure";
import { Breakdown, legendOf, partsAmong } from "../parts/Breakdown";
import { useOwnCaller } from "../parts/Details";
import { Bar, Command, Legend, Name, Problem } from "../parts/small";
import { naming, usePlace } from "../place";
import type { FunctionName, Metric, Remark, Summary as Whole } from "../protocol";

import { metricOf, topHotspots, type ViewProps } from "./common";
import { Findings } from "./Findings";
import { Utilisation } from "./Utilisation";

const QUALITY = "Result Quality";
const UTILISATION = "Effective CPU Utilization";
const PLATFORM = "Collection and Platform Info";

/** Each starts with its heading. */
function sectionsOf(metrics: Metric[]) {
  const sections: Metric[][] = [];
  for (const metric of metrics)
    sections.push([...((metric.level && sections.pop()) || []), metric]);
  return sections;
}

const textOf = ({ value, kind, isRough }: Metric) =>
  kind === "unknown" ? "unknown" : `${isRough ? "~" : ""}${cellText(value, kind)}`;

/** Where a card has several times, they get bars. */
function Metrics({ metrics, hasBars }: { metrics: Metric[]; hasBars: boolean }) {
  const timeOf = ({ kind, value }: Metric) => (hasBars && kind === "time" ? Number(value) : 0);
  const most = metrics.filter(timeOf).length > 2 ? Math.max(...metrics.map(timeOf)) : 0;
  return (
    <dl class="pairs halved">
      {metrics.map((metric, i) => [
        <dt
          key={i}
          style={{ paddingLeft: `${12 * (metric.level - 1)}px` }}
          data-tip={definitionOf(metric.title)}
        >
          {metric.title}
        </dt>,
        <dd key={`${i}d`} class={`${most ? "inline" : ""} ${metric.isRough ? "aside" : ""}`}>
          <span class={most ? "figure wide" : ""}>{textOf(metric)}</span>
          {most > 0 && <Bar percent={(100 * timeOf(metric)) / most} />}
        </dd>,
      ])}
    </dl>
  );
}

function Shares({ metrics }: { metrics: Metric[] }) {
  const shares = metrics.filter(({ kind }) => kind === "percent");
  const parts = partsAmong(shares.map(({ title }) => title));
  const cells = Object.fromEntries(shares.map(({ title, value }) => [title, value]));
  return (
    parts.length > 0 && (
      <>
        <Breakdown {...{ parts, cells }} kind="percent" whole={100} />
        <Legend entries={legendOf(parts)} />
      </>
    )
  );
}

function Shortfalls({ remarks }: { remarks: Remark[] }) {
  const place = usePlace();
  return remarks.map(({ what, cause, remedy, isAboutNames }) => {
    const [, advice = remedy, command] =
      /^(.*?:) ((?:dwell|sudo|ulimit) .*)$/s.exec(remedy ?? "") ?? [];
    return (
      <div class="remark shortfall" key={what}>
        <strong>{what}</strong>
        <p>
          {cause} {advice}{" "}
          {isAboutNames && <a href={place.link({ view: "modules" })}>See Modules</a>}
        </p>
        {command && <Command text={command} />}
      </div>
    );
  });
}

function OwnCaller({ name }: { name: FunctionName | undefined }) {
  const place = usePlace();
  const caller = useOwnCaller(name);
  return (
    caller && (
      <a href={place.link({ view: "source", ...naming(caller) })}>
        <Name text={caller.label} />
      </a>
    )
  );
}

function Hotspots({ summary }: ViewProps) {
  const place = usePlace();
  return (
    <section class="card">
      <header>
        <h2>Top hotspots</h2>
        <a href={place.link({ view: "bottom-up" })}>All functions</a>
      </header>
      <table class="hotspots">
        <thead>
          <tr>
            <th>Function</th>
            <th data-tip="The nearest function of the program's own that half of this time or more comes by.">
              Mostly from
            </th>
            <th>Module</th>
            <th class="number" data-tip={definitionOf("CPU Time")}>
              {headingOf("CPU Time")}
            </th>
            <th data-tip={definitionOf("Share")}>Share</th>
          </tr>
        </thead>
        <tbody>
          {topHotspots(summary).map((row) => {
            const { share } = row;
            return (
              <tr key={row.id}>
                <th scope="row">
                  {row.cells.Module === null ? (
                    <span class="aside">{row.name}</span>
                  ) : (
                    <a href={place.link({ view: "bottom-up", ...naming(row.function) })}>
                      <Name text={`${row.name}`} />
                    </a>
                  )}
                </th>
                <td>
                  <OwnCaller name={row.cells.Module === null ? undefined : row.function} />
                </td>
                <td class="aside cut" data-tip={row.cells.Module}>
                  {row.cells.Module}
                </td>
                <td class="number">{row.figure}</td>
                <td>
                  <span class="inline">
                    <span class="figure">{percent(share)}</span>
                    <Bar percent={share} />
                  </span>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}

function Figures({ summary, times }: { summary: Whole; times: Metric[] }) {
  const [begin, end] = usePlace().span("time") ?? [0, summary.elapsed];
  const load = metricOf(summary, "CPU Time") / (Math.min(end, summary.elapsed) - begin);
  const figures = times
    .filter(({ title, value }) => value !== null && title !== "Mark" && value)
    .map((metric) => [metric.title, textOf(metric), definitionOf(metric.title)]);
  if (load > 0 && Number.isFinite(load))
    figures.push([
      "CPUs in Use",
      `${fixed(load, 2)}${summary.cpus ? ` of ${summary.cpus}` : ""}`,
      "CPU time over elapsed time.",
    ]);
  return (
    <dl class="figures">
      {figures.map(([title, text, definition]) => (
        <div key={title} data-tip={definition}>
          <dt>{title}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Summary({ summary: whole }: ViewProps) {
  const { about } = usePlace();
  const isPlain = !Object.values(about.scope).flat().some(Boolean);
  const { answer, error, isCurrent } = useAnswer("summary", isPlain ? null : about);
  const summary = answer ?? whole;
  const { shortfalls } = summary;
  const [times = [], ...sections] = sectionsOf(summary.metrics);
  const card = ([heading, ...metrics]: Metric[]) =>
    heading && (
      <section class="card" key={heading.title}>
        <header>
          <h2>{heading.title}</h2>
          {heading.title === QUALITY ? (
            <span class={`badge ${shortfalls.length ? "bad" : "good"}`}>
              {shortfalls.length ? "read with care" : "nothing is missing"}
            </span>
          ) : (
            <strong>{textOf(heading)}</strong>
          )}
        </header>
        {heading.title === QUALITY && <Shortfalls remarks={shortfalls} />}
        <Shares metrics={metrics} />
        <Metrics metrics={metrics} hasBars={heading.title !== QUALITY} />
      </section>
    );
  const titled = (title: string) => sections.filter(([heading]) => heading?.title === title);
  const analyses = sections.filter(
    ([heading]) => ![QUALITY, PLATFORM, UTILISATION].includes(heading?.title ?? ""),
  );
  return (
    <div class="page" aria-busy={!isCurrent} tabIndex={0}>
      <h1 class="unseen">Summary</h1>
      <Problem text={error} />
      <Figures summary={summary} times={times} />
      <div class="cards">
        <div>
          <Findings summary={summary} isFiltered={!isPlain} />
          <Hotspots summary={summary} />
          {analyses.filter((_, i) => i % 2).map(card)}
          {titled(QUALITY).map(card)}
        </div>
        <div>
          {measure.isTime && <Utilisation figure={titled(UTILISATION).flat().map(textOf)[0]} />}
          {analyses.filter((_, i) => !(i % 2)).map(card)}
          {titled(PLATFORM).map(card)}
        </div>
      </div>
    </div>
  );
}
