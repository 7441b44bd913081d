// How much of the elapsed time had how many threads at work.
import { useAnswer } from "../client";
import { duration, seconds } from "../format";
import { Legend } from "../parts/small";
import { usePlace } from "../place";

const MOST_BARS = 17;

const colourOf = (verdict: string) => `use-${verdict.toLowerCase()}`;

export function Utilisation({ figure }: { figure?: string }) {
  const { answer, isCurrent } = useAnswer("utilisation", usePlace().about);
  const levels = answer?.levels ?? [];
  const size = Math.max(Math.ceil((levels.length - 1) / (MOST_BARS - 1)), 1);
  const bars: { first: number; last: number; time: number; verdict: string }[] = [];
  levels.forEach(([time, verdict], level) => {
    const { first, time: before } = bars[Math.ceil(level / size)] ?? { first: level, time: 0 };
    bars[Math.ceil(level / size)] = { first, last: level, time: before + time, verdict };
  });
  const most = Math.max(...bars.map(({ time }) => time), 1e-9);
  const verdicts = [...new Set(bars.map(({ verdict }) => verdict))];
  return (
    <section class="card" aria-busy={!isCurrent}>
      <header>
        <h2>CPU utilisation{figure && `: ${figure}`}</h2>
        <Legend entries={verdicts.map((verdict) => [colourOf(verdict), verdict])} />
      </header>
      <ol class="histogram">
        {bars.map(({ first, last, time, verdict }) => (
          <li
            key={last}
            data-tip={`${first < last ? `${first}–` : ""}${last} at work: ${verdict}\n${seconds(time)}`}
          >
            <span class={bars.length > 9 && time < most ? "unseen" : "aside"}>
              {time > 0 && duration(time)}
            </span>
            <span
              class="pillar"
              style={{
                height: `${(84 * time) / most}px`,
                background: `var(--${colourOf(verdict)})`,
              }}
            />
            <span class="tick">{last}</span>
          </li>
        ))}
      </ol>
      <p class="aside">
        Elapsed time by threads at work{answer && `, in steps of ${duration(answer.step)}`}.
        Spinning is not work.
      </p>
    </section>
  );
}
