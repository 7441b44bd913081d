// Turns answers into a grid's rows.
import { type Branch, linkBranches, pathTo } from "./branches";
import { request } from "./client";
import { count, percentOf } from "./format";
import type { Row } from "./parts/Grid";
import type { Cell, Column, Filter, FunctionName, Table, TreeQuestion } from "./protocol";
import { isLive } from "./protocol";

/** What a tree in a grid asks for: all of one level, and the calls below it that matter. */
export const FOR_A_GRID = { leastOpened: 0.1, mostChildren: 200, mostBranches: 1500 };
/** Less than this share of a call is only rounding. */
const ROUNDING = 1e-4;

export function tableRows(table: Table, parent = ""): Row[] {
  const rough = new Map<number, string[]>();
  for (const [row, title] of table.rough) rough.set(row, [...(rough.get(row) ?? []), title]);
  const repeats = new Map<string, number>();
  return table.rows.map((values, index) => {
    const cells: Record<string, Cell> = {};
    const byKey: Record<string, string> = {};
    const names: Cell[] = [];
    table.columns.forEach((column, i) => {
      const value = values[i] ?? null;
      cells[column.title] = value;
      if (column.key && value !== null) byKey[column.key] = `${value}`;
      if (column.namesRow) names.push(value);
    });
    const name = JSON.stringify([names, byKey.module]);
    repeats.set(name, (repeats.get(name) ?? 0) + 1);
    const { function: label, module = "" } = byKey;
    return {
      id: `${parent}${name}${repeats.get(name)}`,
      name: names[0] ?? null,
      cells,
      rough: rough.get(index),
      function: label ? { label, module } : undefined,
      filters: filtersOf(table.columns, byKey),
    };
  });
}

/** A function is nothing without its module, nor a line without its file. */
function filtersOf(columns: Column[], byKey: Record<string, string>): Filter[] {
  const keys = columns.flatMap((column) => (column.namesRow && column.key ? [column.key] : []));
  if (keys.includes("function") || keys.includes("address")) keys.push("module");
  if (keys.includes("source-line")) keys.push("source-file");
  return [...new Set(keys)].flatMap((key) => (byKey[key] ? [{ key, value: byKey[key] }] : []));
}

export const restRow = (id: string, name: string, cells: Row["cells"] = {}): Row => ({
  id: `${id}…`,
  name,
  cells,
  isRest: true,
});

/** Stands for what a table's answer left out. */
export function rowsBeyond(table: Table, id = ""): Row[] {
  const left = table.rowCount - table.rows.length;
  return left > 0 ? [restRow(id, count(left, "more row"))] : [];
}

export interface Growth {
  question: TreeQuestion;
  /** The cells for a time, of which a part ends there. */
  cells: (time: number, self: number | null) => Row["cells"];
  /** The busiest calls start open while they have this much time. */
  opensFrom: number;
}

export const shareCells = (total: number) => (time: number, self: number | null) => ({
  "Total Time": time,
  "CPU Time": time,
  "Self Time": self,
  Share: percentOf(time, total),
});

export function childRows(parent: Branch, id: string, growth: Growth): Row[] {
  const children = parent.children ?? [];
  const rows = children.map((child, i) => branchRow(child, id, growth, i === 0));
  const rest = children.reduce((left, child) => left - child.time, parent.time - parent.self);
  if (rest > ROUNDING * parent.time)
    rows.push(restRow(id, "Smaller calls", growth.cells(rest, null)));
  return rows;
}

export async function loadChildRows(id: string, growth: Growth): Promise<Row[]> {
  const root = linkBranches(await request("tree", growth.question));
  return root ? childRows(root, id, growth) : [];
}

function branchRow(branch: Branch, parentId: string, growth: Growth, isBusiest: boolean): Row {
  const id = `${parentId}/${branch.function?.id}`;
  const below = isBusiest ? growth : { ...growth, opensFrom: Number.POSITIVE_INFINITY };
  const children = () => {
    if (branch.children) return childRows(branch, id, below);
    const path = [...(growth.question.path ?? []), ...pathTo(branch)];
    return loadChildRows(id, { ...below, question: { ...growth.question, path } });
  };
  const hasChildren = branch.time > branch.self && (isLive || branch.children);
  const { label = "", module = "" }: Partial<FunctionName> = branch.function ?? {};
  return {
    id,
    name: label,
    cells: { ...growth.cells(branch.time, branch.self), Module: module },
    function: { label, module },
    children: hasChildren ? children : undefined,
    startsOpen: isBusiest && !!branch.children && branch.time >= growth.opensFrom,
  };
}
