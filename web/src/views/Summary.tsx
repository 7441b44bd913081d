// Whatever the summary report gives, with the way on from each part.

import { originOf } from "../branches";
import { useAnswer } from "../client";
import { definitionOf } from "../definitions";
import { cellText, fixed, percent, seconds } from "../format";
import { useHeaviestStack } from "../parts/Details";
import { Bar, Command, Name, Problem } from "../parts/small";
import { naming, usePlace } from "../place";
import type { FunctionName, Metric, Remark, Summary as Whole } from "../protocol";
import { tableRows } from "../rows";
import { metricOf, type ViewProps } from "./common";
import { Utilisation } from "./Utilisation";

const QUALITY = "Result Quality";

/** Each starts with its heading. */
function sectionsOf(metrics: Metric[]) {
  const sections: Metric[][] = [];
  for (const metric of metrics)
    sections.push([...((metric.level && sections.pop()) || []), metric]);
  return sections;
}

const textOf = ({ value, kind }: Metric) =>
  kind === "unknown" ? "unknown" : cellText(value, kind);

function Metrics({ metrics }: { metrics: Metric[] }) {
  return (
    <dl class="pairs">
      {metrics.map((metric, i) => [
        <dt
          key={i}
          style={{ paddingLeft: `${12 * (metric.level - 1)}px` }}
          data-tip={definitionOf(metric.title)}
        >
          {metric.title}
        </dt>,
        <dd key={`${i}d`}>{textOf(metric)}</dd>,
      ])}
    </dl>
  );
}

function Remarks({ remarks, kind }: { remarks: Remark[]; kind: string }) {
  const place = usePlace();
  return remarks.map(({ what, cause, remedy, isAboutNames }) => {
    const [, advice = remedy, command] =
      /^(.*?:) ((?:dwell|sudo|ulimit) .*)$/s.exec(remedy ?? "") ?? [];
    return (
      <div class={`remark ${kind}`} key={what}>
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

/** Time in a library is mended in the program's own code. */
function OwnCaller({ name }: { name: FunctionName | undefined }) {
  const place = usePlace();
  const own = useHeaviestStack(name).find(({ caller }) => originOf(caller) === "program");
  return own && own.share >= 50 ? (
    <a href={place.link({ view: "source", ...naming(own.caller) })}>
      <Name text={own.caller.label} />
    </a>
  ) : null;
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
              CPU Time
            </th>
            <th data-tip={definitionOf("Share")}>Share</th>
          </tr>
        </thead>
        <tbody>
          {tableRows(summary.hotspots).map((row) => {
            const share = Number(row.cells["% of CPU Time(%)"]);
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
                <td class="aside cut">{row.cells.Module}</td>
                <td class="number">{seconds(Number(row.cells["CPU Time"]))}</td>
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
    .filter(
      ({ title, value }) => value !== null && title !== "Mark" && (value || title === "CPU Time"),
    )
    .map((metric) => [metric.title, textOf(metric), definitionOf(metric.title)]);
  if (load >= 0 && Number.isFinite(load))
    figures.push([
      "CPUs in Use",
      `${fixed(load, 2)} of ${summary.cpus}`,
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
        {heading.title === QUALITY && <Remarks remarks={shortfalls} kind="shortfall" />}
        <Metrics metrics={metrics} />
      </section>
    );
  const quality = sections.filter(([heading]) => heading?.title === QUALITY);
  return (
    <div class="page" aria-busy={!isCurrent} tabIndex={0}>
      <h1 class="unseen">Summary</h1>
      <Problem text={error} />
      <Figures summary={summary} times={times} />
      <div class="cards">
        <div>
          <Hotspots summary={summary} />
          {quality.map(card)}
        </div>
        <div>
          <Utilisation cpus={summary.cpus} />
          {sections.filter((each) => !quality.includes(each)).map(card)}
        </div>
      </div>
    </div>
  );
}
