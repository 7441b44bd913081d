// A table or tree of any length. Only the rows in sight exist, and children load as rows open.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "../client";
import { describeColumn, headingOf } from "../definitions";
import { cellText, clamp } from "../format";
import type { Cell, Column, Filter, FunctionName } from "../protocol";
import { useSize } from "./Canvas";
import { Bar, Icon, Name } from "./small";

const ROW_HEIGHT = 24;
const INDENT = 12;
const SPARE_ROWS = 4;
/** Deeper trees slide to the left, so that the rows in sight keep room for their names. */
const MOST_INDENTS = 14;
const INDENTED_SHARE = 0.2;

export interface Row {
  id: string;
  /** For the first column. The rest go by their titles. */
  name: Cell;
  cells: Record<string, Cell>;
  function?: FunctionName;
  /** What picks out the row's samples. */
  filters?: Filter[];
  /** The titles of the cells that rest on too few samples. */
  rough?: string[];
  children?: () => Row[] | Promise<Row[]>;
  startsOpen?: boolean;
  /** It stands for rows that are not shown. */
  isRest?: boolean;
}

export interface GridColumn extends Column {
  /** In place of the title. */
  heading?: string;
  width?: string;
  /** It has no figures of its own to sort by. */
  isPicture?: boolean;
  show?: (row: Row) => ComponentChildren;
}

export interface Sorting {
  title: string;
  descending: boolean;
}

interface Props {
  label: string;
  columns: GridColumn[];
  rows: Row[];
  isBusy?: boolean;
  emptyText?: string;
  sorting?: Sorting | null;
  onSort?: (sorting: Sorting) => void;
  /** The row to have the cursor on, unless the user has put it on one that fits too. */
  isWanted?: (row: Row) => boolean;
  isMarked?: (row: Row) => boolean;
  onSelect?: (row: Row) => void;
  onActivate?: (row: Row) => void;
  /** When the last rows come into sight. */
  onEnd?: () => void;
}

interface Line {
  row: Row;
  depth: number;
  parent: number;
  isOpen: boolean;
}

const isNumeric = ({ kind }: Column) => ["time", "amount", "percent", "number"].includes(kind);

function widthOf(column: GridColumn, index: number, rows: Row[]) {
  if (column.width) return column.width;
  if (!index && column.kind !== "address" && !isNumeric(column)) return "minmax(190px, 3fr)";
  if (column.hasBar) return "minmax(120px, 150px)";
  const forHeading = 28 + 6.1 * headingOf(column.heading ?? column.title).length;
  if (isNumeric(column) || column.kind === "address") {
    const lengths = rows
      .slice(0, 200)
      .map(({ cells }) => cellText(cells[column.title], column.kind).length);
    return `${Math.max(forHeading, 84, 20 + 7.5 * Math.max(...lengths))}px`;
  }
  return `minmax(${Math.max(forHeading, column.namesRow ? 120 : 100)}px, ${column.namesRow ? 2 : 1}fr)`;
}

function showCell(row: Row, column: GridColumn, isFirst: boolean) {
  if (column.show) return column.show(row);
  const cell = isFirst ? row.name : row.cells[column.title];
  const text = cellText(cell, column.kind, !!column.key);
  if (row.rough?.includes(column.title))
    return <span class="aside" data-tip="It rests on too few samples.">{`~${text}`}</span>;
  if (typeof cell === "number")
    return column.hasBar ? (
      <>
        <span class="figure">{text}</span>
        <Bar percent={cell} />
      </>
    ) : (
      <span class={cell || column.key ? "" : "zero"}>{text}</span>
    );
  if (
    column.key === "function" ||
    column.title === "Holder" ||
    (isFirst && cell === row.function?.label)
  )
    return <Name text={text} />;
  return (
    <span class={isFirst || column.namesRow ? "cut" : "cut aside"} data-tip={text}>
      {text}
    </span>
  );
}

/** The rows that open ones lead to, in order. */
function useLines(rows: Row[]) {
  const [opened, setOpened] = useState<Record<string, boolean>>({});
  const [arrivals, setArrivals] = useState(0);
  const loaded = useRef(new WeakMap<Row, Row[]>()).current;
  const lines = useMemo(() => {
    const notice = (row: Row, name: string) => [
      { id: `${row.id}?`, name, cells: {}, isRest: true },
    ];
    const load = (row: Row) => {
      const children = row.children?.() ?? [];
      loaded.set(row, Array.isArray(children) ? children : notice(row, "Loading…"));
      if (!Array.isArray(children))
        void children
          .catch((error) => notice(row, messageOf(error)))
          .then((found) => {
            loaded.set(row, found);
            setArrivals((count) => count + 1);
          });
    };
    const all: Line[] = [];
    const ahead = rows.map((row) => ({ row, depth: 0, parent: -1 })).reverse();
    for (let next = ahead.pop(); next; next = ahead.pop()) {
      const { row, depth } = next;
      const isOpen = !!row.children && (opened[row.id] ?? row.startsOpen ?? false);
      const parent = all.push({ ...next, isOpen }) - 1;
      if (isOpen && !loaded.has(row)) load(row);
      for (const child of isOpen ? [...(loaded.get(row) ?? [])].reverse() : [])
        ahead.push({ row: child, depth: depth + 1, parent });
    }
    return all;
  }, [rows, opened, arrivals]);
  const setOpen = (row: Row, isOpen: boolean) => setOpened({ ...opened, [row.id]: isOpen });
  return { lines, setOpen };
}

function Headings({ columns, sorting, onSort }: Pick<Props, "columns" | "sorting" | "onSort">) {
  return columns.map((column) => {
    const order = sorting?.title === column.title ? sorting : null;
    const descending = order ? !order.descending : isNumeric(column);
    const title = column.heading ?? column.title;
    const Heading = onSort && !column.isPicture ? "button" : "span";
    return (
      <div
        role="columnheader"
        key={column.title}
        class={isNumeric(column) && !column.hasBar ? "number" : ""}
        aria-sort={order ? (order.descending ? "descending" : "ascending") : undefined}
      >
        <Heading
          data-tip={describeColumn({ ...column, title })}
          onClick={() => column.isPicture || onSort?.({ title: column.title, descending })}
        >
          {headingOf(title)}
          {order && (order.descending ? " ↓" : " ↑")}
        </Heading>
      </div>
    );
  });
}

export function Grid(props: Props) {
  const { columns, rows, isWanted, onSelect, onActivate } = props;
  const { lines, setOpen } = useLines(rows);
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const [top, setTop] = useState(0);
  const [isSlid, setSlid] = useState(false);
  const [chosenId, setChosenId] = useState("");
  const prefix = useId();

  let cursor = lines.findIndex((line) => line.row.id === chosenId);
  const chosen = lines[cursor]?.row;
  if (isWanted && !(chosen && isWanted(chosen))) {
    const wanted = lines.findIndex((line) => isWanted(line.row));
    cursor = wanted >= 0 && (!chosen || chosen.function || !rows[0]?.children) ? wanted : cursor;
  }
  const page = Math.max(Math.floor(height / ROW_HEIGHT) - 1, 1);
  const cursorId = lines[cursor]?.row.id;
  useLayoutEffect(() => {
    const element = box.current;
    if (!element || cursor < 0 || !height) return;
    const [least, most] = [(cursor + 1 - page) * ROW_HEIGHT, cursor * ROW_HEIGHT];
    const nearest = clamp(element.scrollTop, least, most);
    const isJump = cursorId !== chosenId && nearest !== element.scrollTop;
    element.scrollTop = isJump ? (least + most) / 2 : nearest;
  }, [cursorId, height > 0]);

  const first = clamp(
    Math.floor(top / ROW_HEIGHT) - SPARE_ROWS,
    0,
    Math.max(lines.length - page, 0),
  );
  const inSight = lines.slice(first, first + page + 2 * SPARE_ROWS);
  const isAtEnd = lines.length > 0 && first + inSight.length >= lines.length;
  useLayoutEffect(() => {
    if (isAtEnd && !props.isBusy) props.onEnd?.();
  });

  const select = (index: number) => {
    const row = lines[clamp(index, 0, lines.length - 1)]?.row;
    if (!row) return;
    setChosenId(row.id);
    if (!row.isRest) onSelect?.(row);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const line = lines[cursor];
    const actions: Record<string, () => void> = {
      ArrowDown: () => select(cursor + 1),
      ArrowUp: () => select(cursor - 1),
      PageDown: () => select(cursor + page),
      PageUp: () => select(cursor - page),
      Home: () => select(0),
      End: () => select(lines.length),
      ArrowRight: () =>
        line?.row.children && (line.isOpen ? select(cursor + 1) : setOpen(line.row, true)),
      ArrowLeft: () =>
        line?.isOpen ? setOpen(line.row, false) : line && line.parent >= 0 && select(line.parent),
      Enter: () => line && !line.row.isRest && onActivate?.(line.row),
    };
    if (event.target !== box.current || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  };

  const titles = columns.map(({ title, width }) => `${title} ${width}`).join();
  const widths = useMemo(
    () => columns.map((each, i) => widthOf(each, i, rows)).join(" "),
    [titles, rows],
  );
  const isTree = rows.some((row) => row.children);
  const depths = inSight.map((line) => line.depth);
  const slide = clamp(Math.max(...depths) - MOST_INDENTS, 0, Math.min(...depths));
  const step = Math.min(INDENT, (INDENTED_SHARE * width) / (Math.max(...depths) - slide + 1));
  const isCursorInSight = cursor >= first && cursor < first + inSight.length;
  return (
    <div class="grid-frame">
      <div
        class={isSlid ? "grid slid" : "grid"}
        ref={box}
        role={isTree ? "treegrid" : "grid"}
        tabIndex={0}
        aria-label={props.label}
        aria-busy={props.isBusy}
        aria-rowcount={lines.length + 1}
        aria-activedescendant={isCursorInSight ? `${prefix}-${cursor}` : undefined}
        style={{ "--columns": widths }}
        onScroll={({ currentTarget }) => {
          setTop(currentTarget.scrollTop);
          setSlid(currentTarget.scrollLeft > 0);
        }}
        onKeyDown={onKeyDown}
      >
        <div role="row" class="headings" aria-rowindex={1}>
          <Headings columns={columns} sorting={props.sorting} onSort={props.onSort} />
        </div>
        <div
          role="rowgroup"
          style={{
            height: `${lines.length * ROW_HEIGHT}px`,
            paddingTop: `${first * ROW_HEIGHT}px`,
          }}
        >
          {inSight.map(({ row, depth, isOpen }, i) => (
            <div
              role="row"
              key={row.id}
              id={`${prefix}-${first + i}`}
              class={row.isRest ? "rest" : props.isMarked?.(row) ? "marked" : ""}
              aria-rowindex={first + i + 2}
              aria-level={isTree ? depth + 1 : undefined}
              aria-expanded={row.children ? isOpen : undefined}
              aria-selected={first + i === cursor}
              onClick={() => select(first + i)}
              onDblClick={() => !row.isRest && onActivate?.(row)}
            >
              {columns.map((column, at) => (
                <div role="gridcell" key={column.title} class={isNumeric(column) ? "number" : ""}>
                  {!at && isTree && (
                    <span
                      class="twisty"
                      style={{ marginLeft: `${(depth - slide) * step}px` }}
                      onClick={() => setOpen(row, !isOpen)}
                      onDblClick={(event) => event.stopPropagation()}
                    >
                      {row.children && <Icon path="M6.5 4.5 10 8l-3.5 3.5" />}
                    </span>
                  )}
                  {showCell(row, column, !at)}
                </div>
              ))}
            </div>
          ))}
        </div>
      </div>
      {!lines.length && !props.isBusy && (
        <p class="empty">{props.emptyText ?? "Nothing passes the filters."}</p>
      )}
    </div>
  );
}
