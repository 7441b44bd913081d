// This result against a baseline: what changed, and whether sampling alone could explain it.
import { useAnswer } from "../client";
import { amount, fileName, percent, percentOf, signed } from "../format";
import { measure } from "../measure";
import { Flame } from "../parts/Flame";
import type { GridColumn, Row } from "../parts/Grid";
import { ReportGrid, useReport } from "../parts/ReportGrid";
import { Choice, Legend, Search, Toolbar } from "../parts/small";
import { go, usePlace } from "../place";
import type { Table } from "../protocol";
import { tableRows } from "../rows";
import { groupings, type ViewProps } from "./common";

const BEFORE = "Result 1:CPU Time";
const AFTER = "Result 2:CPU Time";
const DIFFERENCE = "Difference:CPU Time";

/** The report's difference is the first less the second. People read a change the other way. */
const changeOf = (row: Row) => 0 - Number(row.cells[DIFFERENCE] ?? 0);
const noiseOf = (row: Row) => Number(row.cells.Noise ?? 0);
const verdictOf = (row: Row) =>
  row.cells.Significant !== "yes" ? "same" : changeOf(row) > 0 ? "slower" : "faster";

function ChangeBar({ row, most }: { row: Row; most: number }) {
  const x = (time: number) => 50 + (50 * time) / most;
  const between = (a: number, b: number) => ({
    left: `${x(Math.min(a, b))}%`,
    width: `${Math.abs(x(b) - x(a))}%`,
  });
  const [change, noise] = [changeOf(row), noiseOf(row)];
  return (
    <span class="change" data-tip={`${signed(amount(change), change)} ± ${amount(noise)}`}>
      <span class={verdictOf(row)} style={between(0, change)} />
      <span class="whisker" style={between(change - noise, change + noise)} />
    </span>
  );
}

/** A row may have the baseline's name for its module, which this result would not know. */
const rowsOf = (table: Table) =>
  tableRows(table).map((row) => ({
    ...row,
    function: row.function && { ...row.function, module: "" },
  }));

function columnsOf(table: Table): GridColumn[] {
  const most = tableRows(table).reduce(
    (most, row) => Math.max(most, Math.abs(changeOf(row)) + noiseOf(row)),
    1e-6,
  );
  const unlessRest = (show: GridColumn["show"]) => (row: Row) => !row.isRest && show?.(row);
  return [
    ...table.columns.filter((column) => column.namesRow),
    { title: BEFORE, kind: "amount", heading: "Before" },
    { title: AFTER, kind: "amount", heading: "After" },
    {
      ...{ title: DIFFERENCE, kind: "amount", heading: "Change", width: "96px" },
      show: unlessRest((row) => signed(amount(changeOf(row)), changeOf(row))),
    },
    {
      ...{
        title: "Noise",
        kind: "text",
        heading: "Change and Noise",
        width: "minmax(160px, 1.5fr)",
      },
      show: unlessRest((row) => <ChangeBar row={row} most={most} />),
    },
    {
      ...{ title: "Significant", kind: "text", width: "104px" },
      show: unlessRest((row) =>
        verdictOf(row) === "same" ? <span class="aside">within noise</span> : verdictOf(row),
      ),
    },
    ...table.columns.filter((column) => column.key === "module" && !column.namesRow),
  ];
}

function Difference({ results, group }: { results: string[]; group: string }) {
  const { scope, sorting } = usePlace();
  const descending = sorting.descending !== (sorting.title === DIFFERENCE);
  const reply = useReport({ results, report: "hotspots", keys: [group], descending });
  const whole = useAnswer("tree", { results, scope, mostChildren: 0 }).answer?.branches[0];
  const [, , , after = 0, , before = 0, noise = 0] = whole ?? [];
  const change = after - before;
  const share = percent(percentOf(Math.abs(change), before));
  return (
    <>
      {whole && (
        <p class="headline">
          <strong>
            {Math.abs(change) <= noise
              ? `No change in ${measure.name}, beyond noise.`
              : `${before ? share : amount(change)} ${change > 0 ? "more" : "less"} ${measure.name}.`}
          </strong>
          {` ${amount(before)} before and ${amount(after)} after: ${signed(amount(change), change)} ± ${amount(noise)}.`}
        </p>
      )}
      <ReportGrid label="Changes" reply={reply} columnsOf={columnsOf} rowsOf={rowsOf} />
      {!reply.error && <Flame question={{ results, scope }} />}
      <Legend
        entries={[
          ["flame-slower", "Slower"],
          ["flame-faster", "Faster"],
          ["flame-unknown", "Within noise. A frame's width is its time in both results together."],
        ]}
      />
    </>
  );
}

export function Compare({ summary }: ViewProps) {
  const place = usePlace();
  const { result, baseline } = place;
  const group = place.get("group") || "function";
  const listed = useAnswer("project", {}).answer?.results.filter((each) => !each.problem) ?? [];
  const others = listed.filter(({ name }) => fileName(name) !== fileName(result));
  const choices = others.map(({ name, command }): [string, string] => [
    name,
    `${fileName(name)} · ${command}`,
  ]);
  if (!others.some(({ name }) => name === baseline))
    choices.unshift([baseline, baseline || "Choose…"]);
  return (
    <>
      <Toolbar title="Compare">
        <Choice
          label="Baseline"
          value={baseline}
          choices={choices}
          onChoose={(name) => go({ baseline: name, path: null, view: "compare" })}
        />
        {baseline && (
          <>
            <button
              type="button"
              onClick={() => go({ result: baseline, baseline: result, path: null })}
            >
              Swap
            </button>
            <Choice
              label="Group by"
              value={group}
              choices={groupings(summary)}
              onChoose={(key) => go({ group: key })}
            />
            <span class="grow" />
            <Search label="Find" />
          </>
        )}
      </Toolbar>
      {baseline ? (
        <Difference results={[baseline, result]} group={group} />
      ) : (
        <p class="empty">Choose another result of this project, to see what has changed since.</p>
      )}
    </>
  );
}
