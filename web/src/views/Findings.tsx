// What the result comes to, in plain words.
import { fixed, percent } from "../format";
import { measure } from "../measure";
import { shortName, withShortNames } from "../names";
import { useOwnCaller } from "../parts/Details";
import { naming, usePlace } from "../place";

import { metricOf, topHotspots, type ViewProps } from "./common";

const NOTABLE_PERCENT = 10;

function TopHotspot({ summary }: ViewProps) {
  const place = usePlace();
  const [top] = topHotspots(summary);
  const share = top?.share ?? 0;
  const caller = useOwnCaller(top?.function);
  if (!top?.function) return null;
  const name = shortName(top.function.label);
  return (
    <div class="remark">
      {share >= NOTABLE_PERCENT ? (
        <p>
          {`${name} takes ${percent(share)} of the ${measure.name}`}
          {caller ? `, mostly from ${shortName(caller.label)}. ` : ". "}
          {!name.startsWith("[") && (
            <a href={place.link({ view: "source", ...naming(top.function) })}>See its source</a>
          )}
        </p>
      ) : (
        <p>
          {`No function stands out: the first, ${name}, takes ${percent(share)}. `}
          <a href={place.link({ view: "flame" })}>Look for a costly caller</a>
        </p>
      )}
    </div>
  );
}

/** For an analysis that has no findings of its own about threads. */
function threadFindings({ summary }: ViewProps, isFiltered: boolean) {
  const cpuTime = metricOf(summary, "CPU Time");
  const spin = (100 * metricOf(summary, "Spin Time")) / cpuTime;
  const usable = Math.min(summary.cpus, metricOf(summary, "Total Thread Count"));
  const load = cpuTime / (summary.elapsed - metricOf(summary, "Paused Time"));
  const advice = "The threading analysis shows what is waited for: dwell collect threading";
  if (summary.analysis !== "hotspots" || !cpuTime) return [];
  if (spin >= NOTABLE_PERCENT)
    return [{ text: `${percent(spin)} of the CPU time is spent spinning.`, details: advice }];
  if (isFiltered || load > 0.6 * usable) return [];
  return [
    {
      text: `On average ${fixed(load, 2)} CPUs were in use, where the threads could have used ${usable}.`,
      details: advice,
    },
  ];
}

export function Findings({ summary, isFiltered }: ViewProps & { isFiltered: boolean }) {
  const place = usePlace();
  const findings = summary.findings.length
    ? summary.findings
    : threadFindings({ summary }, isFiltered);
  const hasWaits = summary.reports.some(({ name }) => name === "waits");
  if (!findings.length && !summary.hotspots.rows.length) return null;
  return (
    <section class="card">
      <header>
        <h2>Findings</h2>
        {hasWaits && <a href={place.link({ view: "report-waits" })}>All waits</a>}
      </header>
      {!summary.findings.length && <TopHotspot summary={summary} />}
      {findings.map(({ text, details }) => (
        <div class="remark" key={text}>
          <p>{withShortNames(text)}</p>
          {details && <p class="lines aside">{withShortNames(details)}</p>}
        </div>
      ))}
      {summary.findings.length > 0 && <TopHotspot summary={summary} />}
    </section>
  );
}
