import { CallGrid } from "../parts/CallGrid";
import type { Row } from "../parts/Grid";
import { isSame, ReportGrid, useReport } from "../parts/ReportGrid";
import { Name, Search, Toolbar } from "../parts/small";
import { go, naming, usePlace } from "../place";
import { useSubject } from "../subject";

export function Callers() {
  const place = usePlace();
  const reply = useReport({ report: "functions" });
  const { name } = useSubject();
  const tree = { opensFrom: 2, onActivate: (row: Row) => go(naming(row.function)) };
  return (
    <div class="halves">
      <div class="column">
        <Toolbar title="Caller/callee">
          <span class="grow" />
          <Search label="Find a function" />
        </Toolbar>
        <ReportGrid
          label="Functions"
          reply={reply}
          isWanted={(row) => isSame(row.function, name)}
        />
      </div>
      {name && (
        <div class="column">
          <div class="toolbar">
            <h2>
              <Name text={name.label} />
            </h2>
            <span class="aside grow">{name.module}</span>
            <a class="button" href={place.link({ view: "source", ...naming(name) })}>
              Source
            </a>
          </div>
          <CallGrid
            title="Callers"
            question={{ ...place.about, function: name, toCallers: true }}
            emptyText="No sample shows a caller."
            {...tree}
          />
          <CallGrid
            title="Callees"
            question={{ ...place.about, function: name }}
            emptyText="No sample shows a call from it."
            {...tree}
          />
        </div>
      )}
    </div>
  );
}
