// An exported page has the answers to a fixed set of questions.

import type { TableQuestion } from "./protocol";
import { type Answer, type Ask, type Question, start, type Table } from "./protocol";

/** What tells one stored question from another. The rest only says how much to give. */
const TELLING = ["ask", "report", "keys", "function", "toCallers", "ofSelfTime", "key", "path"];

function identity(question: Record<string, unknown>) {
  const fields = TELLING.map((name) => question[name] || null);
  return JSON.stringify(fields.map((field) => (`${field}` === "" ? null : field)));
}

const places = new Map(start.questions?.map((question, index) => [identity(question), index]));
let answers: Promise<object[]> | undefined;

function unpack(digits: string) {
  const bytes = Uint8Array.from(digits.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

function arranged(
  table: Table,
  { search, sort, descending, details, allDetails }: TableQuestion,
): Table {
  const text = search?.toLowerCase() ?? "";
  const rows = table.rows.filter((row) =>
    table.columns.some((each, i) => each.namesRow && `${row[i]}`.toLowerCase().includes(text)),
  );
  const by = table.columns.findIndex((column) => column.title === sort);
  if (by >= 0)
    rows.sort((a, b) => {
      const [left, right] = [a[by] ?? 0, b[by] ?? 0];
      return (Number(left > right) - Number(left < right)) * (descending ? -1 : 1);
    });
  const isShown = table.columns.map(
    ({ title }) => allDetails || !table.details.includes(title) || details?.includes(title),
  );
  return {
    ...table,
    columns: table.columns.filter((_, i) => isShown[i]),
    rows: rows.map((row) => row.filter((_, i) => isShown[i])),
    rough: table.rough.map(([row, title]) => [rows.indexOf(table.rows[row] ?? []), title]),
    rowCount: text ? rows.length : table.rowCount,
  };
}

export async function storedAnswer<A extends Ask>(
  ask: A,
  question: Question<A>,
): Promise<Answer<A>> {
  answers ??= unpack(start.answers ?? "");
  const answer = (await answers)[places.get(identity({ ask, ...question })) ?? -1];
  if (!answer) throw new Error("This file does not hold that.\nOpen the result itself: dwell gui");
  if ("error" in answer) throw new Error(`${answer.error}`);
  return ask === "table" ? arranged(answer as Table, question as TableQuestion) : answer;
}
