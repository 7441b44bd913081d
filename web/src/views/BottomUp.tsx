// Time by any key. A row opens into the next key, and a function into its callers.
import { request } from "../client";
import { percentOf } from "../format";
import { Details } from "../parts/Details";
import type { Row } from "../parts/Grid";
import { ColumnMenu, ReportGrid, useReport } from "../parts/ReportGrid";
import { Choice, Search, Toolbar } from "../parts/small";
import { go, usePlace } from "../place";
import { isLive, type Summary, type Table, type TableQuestion } from "../protocol";
import { FOR_A_GRID, loadChildRows, rowsBeyond, shareCells, tableRows } from "../rows";
import { groupings, metricOf, type ViewProps } from "./common";

const FINEST_KEYS = /^(function|source-line|address)/;

function keyBelow(key: string) {
  return FINEST_KEYS.test(key) ? null : /^(process|rank)/.test(key) ? "thread" : "function";
}

function groupRows(table: Table, question: TableQuestion, total: number, parentId = ""): Row[] {
  const keys = question.keys?.join() ?? "";
  const next = keyBelow(question.keys?.[question.keys.length - 1] ?? "");
  return tableRows(table, parentId).map((row) => {
    const { id, filters = [] } = row;
    const time = row.cells["CPU Time"];
    if (parentId && typeof time === "number") row.cells.Share = percentOf(time, total);
    if (keys === "function") {
      const { results, scope } = question;
      const callers = { results, scope, function: row.function, toCallers: true, ofSelfTime: true };
      const growth = { cells: shareCells(total), opensFrom: 0.5 * Number(time) };
      row.children = () =>
        loadChildRows(id, { ...growth, question: { ...callers, ...FOR_A_GRID } });
    } else if (next && isLive) {
      // Wanted values of one key are alternatives, so the row's own take their place.
      const others = question.scope.filters.filter(
        (each) => each.excludes || !filters.some(({ key }) => key === each.key),
      );
      const scope = { ...question.scope, filters: [...others, ...filters] };
      const inner = { ...question, scope, keys: [next], search: "", limit: 200 };
      row.children = async () => {
        const answer = await request("table", inner);
        return [...groupRows(answer, inner, total, id), ...rowsBeyond(answer, id)];
      };
    }
    return row;
  });
}

/** Spin and overhead get their columns where the run has any. */
function usualDetails(summary: Summary) {
  const least = 0.01 * metricOf(summary, "CPU Time");
  return ["Spin Time", "Overhead Time"]
    .filter((title) => metricOf(summary, title) > least)
    .map((title) => `CPU Time:${title}`);
}

export function BottomUp({ summary }: ViewProps) {
  const place = usePlace();
  const group = place.get("group") || "function";
  const keys = group === "source-line" ? ["function", group] : [group];
  const reply = useReport({ report: "hotspots", keys, details: usualDetails(summary) });
  return (
    <div class="with-details">
      <div class="column">
        <Toolbar title="Bottom-up">
          <Choice
            label="Group by"
            value={group}
            choices={groupings(summary)}
            onChoose={(key) => go({ group: key, search: null })}
          />
          <span class="grow" />
          <Search label="Find a row" />
          <ColumnMenu reply={reply} />
        </Toolbar>
        <ReportGrid
          label="Bottom-up"
          reply={reply}
          columnsOf={({ columns }) =>
            columns.map((each, i) =>
              i || each.kind === "address" ? each : { ...each, kind: "text" },
            )
          }
          rowsOf={(table, question) => groupRows(table, question, table.total)}
        />
      </div>
      <Details />
    </div>
  );
}
