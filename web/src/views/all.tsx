// The views, in the order of the side bar.
import type { ComponentChildren } from "preact";
import { isLive, type Summary as Whole } from "../protocol";
import { BottomUp } from "./BottomUp";
import { Callers } from "./Callers";
import { Compare } from "./Compare";
import type { ViewProps } from "./common";
import { FlameGraph } from "./FlameGraph";
import { Modules } from "./Modules";
import { Report, reportTitle } from "./Report";
import { Source } from "./Source";
import { Summary } from "./Summary";
import { Timeline } from "./Timeline";
import { TopDown } from "./TopDown";

export interface View {
  name: string;
  title: string;
  icon: string;
  show?: (props: ViewProps) => ComponentChildren;
}

const view = (
  name: string,
  title: string,
  icon: string,
  Body: (props: ViewProps) => ComponentChildren,
): View => ({
  ...{ name, title, icon },
  show: (props) => <Body {...props} />,
});

const MAIN = [
  view(
    "summary",
    "Summary",
    "M2.5 2.5h4.5v6h-4.5zM9.5 2.5h4v3h-4zM9.5 8h4v5.5h-4zM2.5 11h4.5v2.5h-4.5z",
    Summary,
  ),
  view("bottom-up", "Bottom-up", "M2.5 3.5h11M2.5 6.5h8M2.5 9.5h5M2.5 12.5h2.5", BottomUp),
  view("top-down", "Top-down", "M2.5 3h6M4 3v10h2M4 8h2M8 8h5.5M8 13h5.5", TopDown),
  view("callers", "Caller/callee", "M3 2.5 8 8l5-5.5M3 13.5 8 8l5 5.5M5 8h6", Callers),
  view("flame", "Flame graph", "M2 3h12v3H2zM2 6h8v3.5H2zM4 9.5h4V13H4z", FlameGraph),
  view("timeline", "Timeline", "M2 4h5M9.5 4H14M4.5 8h7M2 12h2.5M7 12h5.5", Timeline),
  view("source", "Source", "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5", Source),
];
const COMPARE = view("compare", "Compare", "M8 2v12M5.5 5H2M5.5 8H4M10.5 11H14M10.5 8H13", Compare);
const MODULES = view(
  "modules",
  "Modules",
  "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6",
  Modules,
);
const TABLE_ICON = "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 3v10";

export const PROJECT: View = { name: "project", title: "Project", icon: "M2 3.5h4.5L8 5.5h6v7H2z" };

/** In groups. Any other report that applies to the result gets a table. */
export function viewsOf(summary: Whole | undefined, hasResult: boolean): View[][] {
  const reports = (summary?.reports ?? [])
    .filter(({ name }) => name !== "hotspots" && name !== "modules")
    .map((report) => ({
      ...{ name: `report-${report.name}`, title: reportTitle(report.name), icon: TABLE_ICON },
      show: (props: ViewProps) => <Report key={report.name} report={report} {...props} />,
    }));
  if (!hasResult) return [[PROJECT]];
  return [MAIN, reports, isLive ? [COMPARE, MODULES, PROJECT] : [MODULES]].filter(
    (each) => each.length,
  );
}
