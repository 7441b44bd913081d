import { isLive, type Summary, start } from "../protocol";

export interface ViewProps {
  /** Of the whole result, whatever the filters are. */
  summary: Summary;
}

export const metricOf = (summary: Summary, title: string) =>
  Number(summary.metrics.find((metric) => metric.title === title)?.value ?? 0);

/** An exported page offers only the groupings that it holds. */
export function groupings(summary: Summary, report = "hotspots"): [string, string][] {
  const isStored = (key: string) =>
    start.stored?.some(
      ([each]) => each.report === report && `${each.keys}`.split(",").pop() === key,
    );
  return summary.keys
    .filter(({ name }) => isLive || isStored(name))
    .map(({ name, title }) => [name, title]);
}
