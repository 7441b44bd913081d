// Any report's table, with its order, search and extra columns in the address.
import { useMemo, useState } from "preact/hooks";
import { type Reply, useAnswer } from "../client";
import { headingOf } from "../definitions";
import { addFilters, adjust, go, naming, usePlace } from "../place";
import { type FunctionName, isLive, type Table, type TableQuestion } from "../protocol";
import { rowsBeyond, tableRows } from "../rows";
import { Grid, type GridColumn, type Row } from "./Grid";
import { Menu, Problem, Warnings } from "./small";

const FIRST_ROWS = 100;

export interface Paged extends Reply<"table"> {
  showMore: () => void;
}

export function useReport(question: Pick<TableQuestion, "report"> & Partial<TableQuestion>): Paged {
  const place = usePlace();

  const whole = {
    ...place.about,
    sort: place.sorting.title,
    descending: place.sorting.descending,
    search: place.get("search"),
    ...question,
    details: [...(question.details ?? []), ...place.all("columns")],
  };
  const key = JSON.stringify(whole);
  const [more, setMore] = useState({ key, limit: FIRST_ROWS });
  const limit = more.key === key ? more.limit : FIRST_ROWS;
  const reply = useAnswer("table", { ...whole, limit });
  const showMore = () => {
    const table = reply.answer;
    if (isLive && table && table.rows.length === limit && limit < table.rowCount)
      setMore({ key, limit: 4 * limit });
  };
  return { ...reply, showMore };
}

export const isSame = (a: FunctionName | null | undefined, b: FunctionName | null | undefined) =>
  !!a && a.label === b?.label && (a.module === b.module || !a.module || !b.module);

export const selectFunction = (row: Row) => row.function && adjust(naming(row.function));

/** A function leads to its source. Any other row becomes a filter. */
export function followRow({ function: name, filters = [] }: Row) {
  if (name) go({ view: "source", ...naming(name) });
  else if (isLive) addFilters(...filters);
}

interface Props {
  label: string;
  reply: Paged;
  /** In place of the table's own. It is called once for each answer. */
  rowsOf?: (table: Table, question: TableQuestion) => Row[];
  columnsOf?: (table: Table) => GridColumn[];
  onSelect?: (row: Row) => void;
  onActivate?: (row: Row) => void;
  isWanted?: (row: Row) => boolean;
}

export function ReportGrid({ label, reply, rowsOf, columnsOf, ...events }: Props) {
  const place = usePlace();
  const { answer: table, question } = reply;
  const rows = useMemo(
    () =>
      table && question
        ? [...(rowsOf ? rowsOf(table, question) : tableRows(table)), ...rowsBeyond(table)]
        : [],
    [table],
  );
  if (!table) return reply.error ? <Problem text={reply.error} /> : <div class="grid-frame" />;

  return (
    <>
      <Warnings texts={table.warnings} />
      <Grid
        label={label}
        columns={columnsOf?.(table) ?? table.columns}
        rows={rows}
        isBusy={!reply.isCurrent}
        emptyText={question?.search ? "No name holds that text." : undefined}
        sorting={place.sorting}
        onSort={
          table.canSort
            ? ({ title, descending }) => adjust({ sort: `${descending ? "-" : ""}${title}` })
            : undefined
        }
        isWanted={(row) => isSame(row.function, place.function)}
        onSelect={selectFunction}
        onActivate={followRow}
        onEnd={reply.showMore}
        {...events}
      />
    </>
  );
}

export function ColumnMenu({ reply }: { reply: Reply<"table"> }) {
  const chosen = usePlace().all("columns");
  const details = reply.answer?.details ?? [];
  const toggle = (title: string) =>
    adjust({
      columns: chosen.includes(title)
        ? chosen.filter((each) => each !== title)
        : [...chosen, title],
    });
  if (!details.length) return null;
  return (
    <Menu label="Columns">
      {details.map((title) => (
        <label class="check" key={title}>
          <input type="checkbox" checked={chosen.includes(title)} onChange={() => toggle(title)} />
          {headingOf(title)}
        </label>
      ))}
    </Menu>
  );
}
