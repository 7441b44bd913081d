// How much of the elapsed time had how many CPUs at work.
import { duration, seconds } from "../format";
import { useLoads } from "../parts/Overview";
import { Legend } from "../parts/small";
import { usePlace } from "../place";

const MOST_BARS = 17;
/** VTune's classes, by the share of the machine's CPUs. */
const CLASSES: [most: number, colour: string, text: string][] = [
  [0, "idle", "Idle"],
  [0.5, "poor", "Poor"],
  [0.85, "fair", "OK"],
  [Number.POSITIVE_INFINITY, "ideal", "Ideal"],
];

export function Utilisation({ cpus }: { cpus: number }) {
  const { answer, isCurrent } = useLoads();
  const [begin, end] = usePlace().span("time") ?? [0, Number.POSITIVE_INFINITY];
  const step = Math.max(Math.ceil(cpus / (MOST_BARS - 1)), 1);
  const times = new Array<number>(Math.ceil(cpus / step) + 1).fill(0);
  answer?.loads[0]?.forEach((load, bin) => {
    const from = answer.start + bin * answer.width;
    const bar = Math.min(Math.ceil(Math.round(load) / step), times.length - 1);
    times[bar] =
      (times[bar] ?? 0) + Math.max(Math.min(from + answer.width, end) - Math.max(from, begin), 0);
  });
  const most = Math.max(...times, 1e-9);
  return (
    <section class="card" aria-busy={!isCurrent}>
      <header>
        <h2>CPU utilisation</h2>
        <Legend entries={CLASSES.map(([, colour, text]) => [colour, text])} />
      </header>
      <ol class="histogram">
        {times.map((time, bar) => {
          const top = Math.min(bar * step, cpus);
          const [, colour, text] = CLASSES.find(([limit]) => top <= limit * cpus) ?? [];
          const range = step > 1 && bar ? `${(bar - 1) * step + 1}–${top}` : top;
          return (
            <li key={bar} data-tip={`${range} at work: ${text}\n${seconds(time)}`}>
              <span class={times.length > 9 && time < most ? "unseen" : "aside"}>
                {time > 0 && duration(time)}
              </span>
              <span
                class="pillar"
                style={{ height: `${(84 * time) / most}px`, background: `var(--${colour})` }}
              />
              <span class="tick">{top}</span>
            </li>
          );
        })}
      </ol>
      <p class="aside">
        Elapsed time by the number of CPUs at work
        {answer && `, in steps of ${duration(answer.width)}`}. Spinning is not work.
      </p>
    </section>
  );
}
