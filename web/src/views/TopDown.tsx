import { CallGrid } from "../parts/CallGrid";
import { Details } from "../parts/Details";
import { followRow, selectFunction } from "../parts/ReportGrid";
import { Toolbar } from "../parts/small";
import { usePlace } from "../place";

export function TopDown() {
  const place = usePlace();
  return (
    <div class="with-details">
      <div class="column">
        <Toolbar title="Top-down tree">
          <span class="aside">The busiest path is open.</span>
        </Toolbar>
        <CallGrid
          title="Function"
          question={place.about}
          opensFrom={0.1}
          onSelect={selectFunction}
          onActivate={followRow}
        />
      </div>
      <Details />
    </div>
  );
}
