// Any report that has no view of its own: its table, and beside it all that it has on one row.
import { useState } from "preact/hooks";
import { describeColumn, headingOf } from "../definitions";
import { cellText, percentOf, sentence } from "../format";
import { shortName, withShortNames } from "../names";
import { Breakdown, legendOf, partsAmong } from "../parts/Breakdown";
import type { GridColumn, Row } from "../parts/Grid";
import { ColumnMenu, ReportGrid, selectFunction, useReport } from "../parts/ReportGrid";
import { Bar, Choice, Legend, Name, Search, Toolbar } from "../parts/small";
import { go, naming, usePlace } from "../place";
import type { Column, Report as ReportType, Table } from "../protocol";
import { tableRows } from "../rows";
import { groupings, type ViewProps } from "./common";

const TITLES: Record<string, string> = {
  openmp: "OpenMP",
  mpi: "MPI calls",
  "hw-events": "Events",
  "uarch-exploration": "Pipeline",
};
const CALLED_BY = " <- ";

export const reportTitle = (name: string) => TITLES[name] ?? sentence(name.replaceAll("-", " "));

/** The table's own columns, and a picture of its main figures where it has none. */
function columnsOf(table: Table, chosen: string[]): GridColumn[] {
  const columns: GridColumn[] = table.columns.filter(
    ({ title }) => !table.details.includes(title) || chosen.includes(title),
  );
  const at = columns.findIndex(
    (column) => !column.namesRow && !column.key && column.kind !== "text",
  );
  const parts = partsAmong(table.columns.map(({ title }) => title));
  const main = table.columns.find(({ title }) => title === parts[0]?.[1]) ?? columns[at];
  if (
    !main ||
    (!parts.length &&
      (!["time", "amount"].includes(main.kind) || columns.some((column) => column.hasBar)))
  )
    return columns;
  const titles = parts.length ? parts.map(([, title]) => title) : [main.title];
  const sizeOf = ({ cells }: Row) =>
    titles.reduce((sum, title) => sum + (Number(cells[title]) || 0), 0);
  const whole =
    main.kind === "percent"
      ? 100
      : tableRows(table).reduce((most, row) => Math.max(most, sizeOf(row)), 0);
  const picture: GridColumn = parts.length
    ? {
        title: "Breakdown",
        kind: "text",
        width: "minmax(150px, 2fr)",
        isPicture: true,
        show: ({ cells }) => <Breakdown {...{ parts, cells, whole }} kind={main.kind} />,
      }
    : {
        title: "Scale",
        kind: "text",
        width: "minmax(70px, 1fr)",
        isPicture: true,
        show: (row) => <Bar percent={percentOf(sizeOf(row), whole)} />,
      };
  return [...columns.slice(0, at + 1), picture, ...columns.slice(at + 1)];
}

function RowDetails({ row, columns }: { row: Row | undefined; columns: Column[] }) {
  const place = usePlace();
  const textOf = (column: Column) => cellText(row?.cells[column.title], column.kind, !!column.key);
  const stacks = columns.filter((column) => textOf(column).includes(CALLED_BY));
  const link = (label: string, module = "") =>
    place.link({ view: "source", ...naming({ label, module }) });
  return (
    <aside class="details" aria-label="The chosen row" tabIndex={0}>
      {row && (
        <h2>
          {typeof row.name === "string"
            ? shortName(row.name)
            : `${columns[0]?.title} ${columns[0] && textOf(columns[0])}`}
        </h2>
      )}
      <dl class="pairs halved">
        {columns
          .slice(1)
          .filter((column) => textOf(column) && !stacks.includes(column))
          .map((column) => {
            const text = textOf(column);
            const isFunction =
              ["Function", "Holder"].includes(column.title) && !text.startsWith("[");
            return [
              <dt key="t" data-tip={describeColumn(column)}>
                {headingOf(column.title)}
              </dt>,
              <dd key="d" data-tip={text}>
                {isFunction ? (
                  <a href={link(text)}>{shortName(text)}</a>
                ) : (
                  `${row?.rough?.includes(column.title) ? "~" : ""}${withShortNames(text)}`
                )}
              </dd>,
            ];
          })}
      </dl>
      {stacks.map((column) => [
        <h3 key="t" data-tip={describeColumn(column)}>
          {column.title}
        </h3>,
        <ol key="l" class="stack short">
          {textOf(column)
            .split(CALLED_BY)
            .map((label, depth) => (
              <li
                key={depth}
                class={
                  label === row?.cells.Function || label === row?.cells.Holder ? "program" : ""
                }
              >
                <a href={link(label)}>
                  <Name text={label} />
                </a>
              </li>
            ))}
        </ol>,
      ])}
    </aside>
  );
}

export function Report({ summary, report }: ViewProps & { report: ReportType }) {
  const place = usePlace();
  const group = place.get("group");
  const reply = useReport({ report: report.name, keys: group ? [group] : [], allDetails: true });
  const { answer: table } = reply;
  const rows = table ? tableRows(table) : [];
  const [chosenId, setChosenId] = useState("");
  const chosen = rows.find(({ id }) => id === chosenId) ?? rows[0];
  const title = reportTitle(report.name);
  const parts = partsAmong(table?.columns.map((column) => column.title) ?? []);
  const choices = groupings(summary, report);
  return (
    <div class="with-details">
      <div class="column">
        <Toolbar title={title}>
          {report.canGroup && choices.length > 0 && (
            <Choice
              label="Group by"
              value={group}
              choices={[["", "Usual"], ...choices]}
              onChoose={(key) => go({ group: key })}
            />
          )}
          <span class="aside cut grow" data-tip={report.description}>
            {report.description}
          </span>
          <Search label="Find a row" />
          <ColumnMenu reply={reply} />
        </Toolbar>
        <ReportGrid
          label={title}
          reply={reply}
          columnsOf={(each) => columnsOf(each, place.all("columns"))}
          isWanted={(row) => row.id === chosen?.id}
          onSelect={(row) => {
            setChosenId(row.id);
            selectFunction(row);
          }}
        />
        {parts.length > 0 && <Legend entries={legendOf(parts)} />}
        {table && table.notes.length > 0 && !table.notes.join().includes(CALLED_BY) && (
          <p class="notes" tabIndex={0}>
            {withShortNames(table.notes.join("\n"))}
          </p>
        )}
      </div>
      <RowDetails row={chosen} columns={table?.columns ?? []} />
    </div>
  );
}
