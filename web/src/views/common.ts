import { cellText } from "../format";
import { isLive, type Report, type Summary, start } from "../protocol";
import { tableRows } from "../rows";

export interface ViewProps {
  /** Of the whole result, whatever the filters are. */
  summary: Summary;
}

export const metricOf = (summary: Summary, title: string) =>
  Number(summary.metrics.find((metric) => metric.title === title)?.value ?? 0);

/** An exported page offers only the groupings that it holds. */
export function groupings(summary: Summary, report?: Report): [string, string][] {
  const isStored = (key: string) =>
    start.questions?.some(
      (each) =>
        each.report === (report?.name ?? "hotspots") && `${each.keys}`.split(",").pop() === key,
    );
  return summary.keys
    .filter(
      ({ name, isOfWait }) => (!isOfWait || report?.takesWaitKeys) && (isLive || isStored(name)),
    )
    .map(({ name, title }) => [name, title]);
}

/** Their titles name the measure, so the figures go by their places. */
export function topHotspots({ hotspots }: Summary) {
  const [, , main, share] = hotspots.columns;
  return tableRows(hotspots).map((row) => ({
    ...row,
    figure: cellText(row.cells[main?.title ?? ""], main?.kind ?? "time"),
    share: Number(row.cells[share?.title ?? ""]),
  }));
}
