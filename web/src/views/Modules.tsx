// What is known of each binary, why no more is, and the means to look again.
import { useState } from "preact/hooks";
import { forgetAnswers } from "../client";
import type { Row } from "../parts/Grid";
import { JobOutput, useJob } from "../parts/jobs";
import { ReportGrid, useReport } from "../parts/ReportGrid";
import { onSubmit, Search, Toolbar } from "../parts/small";
import { usePlace } from "../place";
import { isLive } from "../protocol";
import { tableRows } from "../rows";

const FACTS = ["Module Path", "Build ID", "Binary Used", "Debug File Used"];
const TRIED = "Places Tried";

const showKnown = ({ cells }: Row) => (
  <span class={cells[TRIED] ? "lacking" : "aside"}>{cells.Known}</span>
);

function Resolve() {
  const { result } = usePlace();
  const { last, run, isRunning } = useJob();
  const resolve = onSubmit((field) => {
    const folder = field("folder")
      ? [`--search-dir=all${field("below") && ":r"}=${field("folder")}`]
      : [];
    void run(["finalize", `--result-dir=${result}`, ...folder]).then(forgetAnswers);
  });
  return (
    <form class="fields resolve" onSubmit={resolve}>
      <div class="inline">
        <label class="choice grow">
          <span>Search folder</span>
          <input
            class="grow"
            name="folder"
            placeholder="with binaries, debug files or sources"
            spellcheck={false}
          />
        </label>
        <label class="check">
          <input type="checkbox" name="below" defaultChecked />
          With subfolders
        </label>
        <button type="submit" class="primary" disabled={isRunning}>
          Resolve again
        </button>
      </div>
      <JobOutput job={last} />
    </form>
  );
}

export function Modules() {
  const details = [...FACTS.slice(1), TRIED];
  const reply = useReport({ report: "modules", details });
  const rows = reply.answer ? tableRows(reply.answer) : [];
  const [chosenId, setChosenId] = useState("");
  const chosen =
    rows.find((row) => row.id === chosenId) ?? rows.find((row) => row.cells[TRIED]) ?? rows[0];
  const tried = `${chosen?.cells[TRIED] ?? ""}`.split("; ").filter(Boolean);
  return (
    <div class="with-details wide">
      <div class="column">
        <Toolbar title="Modules">
          <span class="grow" />
          <Search label="Find a module" />
        </Toolbar>
        <ReportGrid
          label="Modules"
          reply={reply}
          columnsOf={({ columns }) =>
            columns
              .filter(({ title }) => title !== TRIED && !FACTS.includes(title))
              .map((column) =>
                column.isProse
                  ? { ...column, width: "minmax(190px, 2fr)", show: showKnown }
                  : column,
              )
          }
          isWanted={(row) => row.id === chosen?.id}
          onSelect={(row) => setChosenId(row.id)}
        />
        {isLive && <Resolve />}
      </div>
      <aside class="details" aria-label="The chosen module" tabIndex={0}>
        {chosen && (
          <>
            <h2>{chosen.name}</h2>
            <dl class="pairs stacked">
              {["Known", ...FACTS]
                .filter((title) => chosen.cells[title])
                .map((title) => [<dt key="t">{title}</dt>, <dd key="d">{chosen.cells[title]}</dd>])}
            </dl>
            {tried.length > 0 && <h3>Why no more is known</h3>}
            <ul class="tried">
              {tried.map((place) => (
                <li key={place}>{place}</li>
              ))}
            </ul>
          </>
        )}
      </aside>
    </div>
  );
}
