// A function's source and assembly side by side. Choosing a line marks its instructions.
import { useMemo, useState } from "preact/hooks";
import { type Reply, useAnswer } from "../client";
import { amount, fileName } from "../format";
import { Grid, type GridColumn, type Row } from "../parts/Grid";
import { Name, Problem, Warnings } from "../parts/small";
import { LOOP_MODES, naming, usePlace } from "../place";
import { type FunctionName, isLive } from "../protocol";
import { tableRows } from "../rows";
import { useSubject } from "../subject";
import { Code, commonMargin, loopBrackets } from "./listing";

const MOST_ROWS = 20000;
const FILE = "Source File Path";

const timeOf = (row: Row) => Number(row.cells["Total Time"] ?? 0);
const sum = (rows: Row[], title: string) =>
  rows.reduce((time, row) => time + Number(row.cells[title] ?? 0), 0);
const widthOfCode = (letters: number) => `${24 + 7.3 * Math.min(letters, 200)}px`;
const lineOf = (row: Row | undefined) => `${row?.cells[FILE]}:${row?.cells["Source Line"]}`;
const hottest = (rows: Row[]) =>
  rows.reduce<Row | undefined>(
    (best, row) => (best && timeOf(best) >= timeOf(row) ? best : row),
    undefined,
  );

function useListing(report: string, name: FunctionName): [Reply<"table">, Row[]] {
  const question = {
    ...usePlace().about,
    report,
    function: name,
    details: [FILE],
    limit: MOST_ROWS,
  };
  const reply = useAnswer("table", question);
  const { answer } = reply;
  const rows = useMemo(() => (answer ? tableRows(answer) : []), [answer]);
  return [reply, rows];
}

function heatColumns(rows: Row[], titles: string[]): GridColumn[] {
  const most = rows.reduce((most, row) => Math.max(most, timeOf(row)), 0);
  return titles.map((title) => ({
    title,
    heading: titles.length > 1 ? title.replace("CPU", "Self") : title,
    kind: "amount",
    width: "78px",
    show: ({ cells }) => {
      const time = Number(cells[title] ?? 0);
      const style = { "--heat": `${(100 * time) / most}%` };
      return (
        time > 0 && (
          <span class="heat" style={style}>
            {amount(time)}
          </span>
        )
      );
    },
  }));
}

function Loops({ name, onChoose }: { name: FunctionName; onChoose: (address: string) => void }) {
  const { results, scope } = usePlace().about;
  const { answer } = useAnswer(
    "table",
    {
      ...{ results, scope: { ...scope, loopMode: LOOP_MODES.indexOf("loop-and-function") } },
      ...{ report: "functions", search: ` in ${name.label}]`, details: ["Start Address"] },
      limit: 8,
    },
    true,
  );
  const loops = answer
    ? tableRows(answer).filter((row) => !name.module || row.function?.module === name.module)
    : [];
  if (!loops.length) return null;
  return (
    <section class="loops" aria-label="Loops">
      {loops.map(({ id, name: label, cells }) => (
        <button type="button" key={id} onClick={() => onChoose(`${cells["Start Address"]}`)}>
          {/Loop(?: at line |@)\w+/.exec(`${label}`)?.[0]}
          <strong>{amount(Number(cells["Total Time"]))}</strong>
          {cells.Vectorization && <span class="aside">{cells.Vectorization}</span>}
        </button>
      ))}
    </section>
  );
}

function Listings({ name }: { name: FunctionName }) {
  const place = usePlace();
  const [source, lines] = useListing("source", name);
  const [assembly, instructions] = useListing("assembly", name);
  const brackets = useMemo(() => loopBrackets(instructions), [instructions]);
  const margin = useMemo(() => commonMargin(lines), [lines]);
  const longestLine = lines.reduce(
    (most, row) => Math.max(most, `${row.cells.Source}`.length - margin),
    20,
  );
  const [picked, setPicked] = useState<{ line: string; instruction?: Row } | null>(null);
  const line = picked?.line ?? lineOf(hottest(lines) ?? hottest(instructions));
  const isOfLine = (row: Row) => lineOf(row) === line;
  const instruction = picked?.instruction ?? hottest(instructions.filter(isOfLine));
  const pickInstruction = (row: Row | undefined) =>
    row && setPicked({ line: lineOf(row), instruction: row });
  const path = `${(lines.find(isOfLine) ?? lines[0])?.cells[FILE] ?? ""}`;
  const hasCalls = (rows: Row[]) => sum(rows, "Total Time") > 1.02 * sum(rows, "CPU Time");
  const times = (rows: Row[]) =>
    heatColumns(rows, hasCalls(rows) ? ["CPU Time", "Total Time"] : ["CPU Time"]);
  const lineColumn: GridColumn = {
    ...{ title: "Source Line", heading: "Line", kind: "number", width: "60px" },
    show: ({ cells }) => (
      <span class="aside" data-tip={`${fileName(`${cells[FILE]}`)}:${cells["Source Line"]}`}>
        {typeof cells["Source Line"] === "number" ? cells["Source Line"] : "?"}
      </span>
    ),
  };
  const text = (title: string, letters: number, show: GridColumn["show"]): GridColumn => ({
    ...{ title, kind: "text", width: `minmax(${widthOfCode(letters)}, 1fr)` },
    show,
  });
  return (
    <>
      <div class="toolbar">
        <h1>
          <Name text={name.label} />
        </h1>
        <span class="aside cut grow" data-tip={path}>
          {[name.module, path].filter((each) => each && each !== "[Unknown]").join(" · ")}
        </span>
        <a class="button" href={place.link({ view: "callers", ...naming(name) })}>
          Callers
        </a>
      </div>
      <Warnings texts={[source, assembly].flatMap(({ answer }) => answer?.warnings ?? [])} />
      <div class="halves listings">
        {source.error ? (
          <Problem text={source.error} />
        ) : (
          <Grid
            label="Source"
            columns={[
              lineColumn,
              ...times(lines),
              text("Source", longestLine, (row) => (
                <Code text={row.cells.Source} margin={margin} />
              )),
            ]}
            rows={lines}
            isBusy={!source.isCurrent}
            isWanted={isOfLine}
            onSelect={(row) => setPicked({ line: lineOf(row) })}
          />
        )}
        {assembly.error ? (
          assembly.error !== source.error && <Problem text={assembly.error} />
        ) : (
          <Grid
            label="Assembly"
            columns={[
              {
                title: "Address",
                kind: "address",
                width: widthOfCode(
                  Math.max(`${instructions[instructions.length - 1]?.name}`.length, 7),
                ),
                show: (row) => <code class="aside">{row.name}</code>,
              },
              lineColumn,
              ...times(instructions),
              text("Assembly", 28, (row) => (
                <>
                  {brackets(row)}
                  <Code text={row.cells.Assembly} isAssembly />
                </>
              )),
            ]}
            rows={instructions}
            isBusy={!assembly.isCurrent}
            isWanted={(row) => row.id === instruction?.id}
            isMarked={isOfLine}
            onSelect={pickInstruction}
          />
        )}
      </div>
      {isLive && assembly.answer && (
        <Loops
          name={name}
          onChoose={(at) => pickInstruction(instructions.find((row) => row.name === at))}
        />
      )}
    </>
  );
}

export function Source() {
  const { name, isBusy } = useSubject();
  if (name) return <Listings key={`${name.module} ${name.label}`} name={name} />;
  return <h1 class="empty">{isBusy ? "Source" : "Nothing passes the filters."}</h1>;
}
