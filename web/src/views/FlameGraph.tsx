import { useAnswer } from "../client";
import { amount, percent, percentOf } from "../format";
import { Details } from "../parts/Details";
import { Flame } from "../parts/Flame";
import { Choice, Legend, Search, Toolbar } from "../parts/small";
import { go, usePlace } from "../place";
import { isLive } from "../protocol";

export function FlameGraph() {
  const place = usePlace();
  const search = place.get("search");
  const matches = useAnswer("matches", search && isLive ? { ...place.about, search } : null).answer;
  return (
    <div class="with-details">
      <div class="column">
        <Toolbar title="Flame graph">
          <Choice
            label="From"
            value={place.get("inverted")}
            choices={[
              ["", "callers"],
              ["yes", "hotspots"],
            ]}
            onChoose={(inverted) => go({ inverted, path: null })}
          />
          {place.get("path") && (
            <button type="button" onClick={() => go({ path: null })}>
              Zoom out
            </button>
          )}
          <span class="grow" />
          <span role="status" class="aside">
            {matches &&
              `${amount(matches.time)} (${percent(percentOf(matches.time, matches.total))}) in matches`}
          </span>
          <Search label="Find functions" />
        </Toolbar>
        <Flame question={{ ...place.about, toCallers: !!place.get("inverted") }} />
        <Legend
          entries={[
            ["flame-program", "Program"],
            ["flame-system", "System and standard libraries"],
            ["flame-kernel", "Kernel"],
            ["flame-unknown", "Not sampled, or cut"],
          ]}
        />
      </div>
      <Details />
    </div>
  );
}
