import { isLive, type Report, type Summary, start } from "../protocol";

export interface ViewProps {
  /** Of the whole result, whatever the filters are. */
  summary: Summary;
}

export const metricOf = (summary: Summary, title: string) =>
  Number(summary.metrics.find((metric) => metric.title === title)?.value ?? 0);

/** An exported page offers only the groupings that it holds. */
export function groupings(summary: Summary, report?: Report): [string, string][] {
  const isStored = (key: string) =>
    start.stored?.some(
      ([each]) =>
        each.report === (report?.name ?? "hotspots") && `${each.keys}`.split(",").pop() === key,
    );
  return summary.keys
    .filter(
      ({ name, isOfWait }) => (!isOfWait || report?.takesWaitKeys) && (isLive || isStored(name)),
    )
    .map(({ name, title }) => [name, title]);
}
