// Shows that an answer is on its way, and after a while offers to give up.
import { useEffect, useState } from "preact/hooks";
import { post, waits } from "../client";
import { fixed } from "../format";
import { useStore } from "../store";

const PATIENCE = 800;
const PERIOD = 400;

export function Progress() {
  const oldest = useStore(waits)[0];
  const [state, setState] = useState({ wait: oldest, waited: 0, percent: 0 });
  useEffect(() => {
    if (!oldest) return undefined;
    const timer = setInterval(async () => {
      if (performance.now() - oldest.since < PATIENCE) return;
      const { results } = oldest;
      const { percent } = await post("progress", { results }).catch(() => ({ percent: 0 }));
      setState({ wait: oldest, waited: performance.now() - oldest.since, percent });
    }, PERIOD);
    return () => clearInterval(timer);
  }, [oldest]);
  if (!oldest) return null;
  const { wait, waited, percent } = state;
  const isFinalizing = percent > 0 && percent < 100;
  return (
    <>
      <div class="working" />
      {wait === oldest && waited > 0 && (
        <div class="progress" role="status">
          <progress
            aria-label="Progress"
            key={isFinalizing}
            max={100}
            {...(isFinalizing && { value: percent })}
          />
          {`${isFinalizing ? `Looking up names, ${percent}%` : "Reading the result"} · ${fixed(waited / 1000, 0)} s`}
          <button type="button" onClick={() => post("close", { results: oldest.results })}>
            Cancel
          </button>
        </div>
      )}
    </>
  );
}
