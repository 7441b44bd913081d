// Columns that are the parts of a whole, as one bar.
import { cellText } from "../format";
import type { Cell, Kind } from "../protocol";

export type Parts = [colour: string, title: string][];

const WHOLES: Parts[] = [
  [
    ["running", "Retiring"],
    ["contending", "Front-End Bound"],
    ["overhead", "Bad Speculation"],
    ["spinning", "Back-End Bound"],
    ["waiting", "SMT Contention"],
  ],
  [
    ["running", "Running"],
    ["spinning", "Spinning"],
    ["preempted", "Preempted"],
    ["contending", "Lock"],
    ["contending", "Barrier"],
    ...["Condition", "Join", "I/O", "Sleep", "Other", "Paused"].map((title): Parts[0] => [
      "waiting",
      title,
    ]),
  ],
  [
    ["running", "Work Time"],
    ["spinning", "MPI Time"],
    ["overhead", "Threading Time"],
    ["waiting", "Unsampled Time"],
  ],
];

/** The parts that these titles have of a whole; none if they have none. */
export function partsAmong(titles: string[]): Parts {
  const parts = WHOLES.find(([first]) => titles.includes(first?.[1] ?? "")) ?? [];
  return parts.filter(([, title]) => titles.includes(title));
}

interface Props {
  parts: Parts;
  cells: Record<string, Cell>;
  kind: Kind;
  /** What fills the bar. A part that is not known leaves its room empty. */
  whole: number;
}

export function Breakdown({ parts, cells, kind, whole }: Props) {
  return (
    <span class="breakdown">
      {parts.map(([colour, title]) => {
        const value = cells[title];
        if (typeof value !== "number" || value <= 0) return null;
        const style = { width: `${(100 * value) / whole}%`, background: `var(--${colour})` };
        return <span key={title} style={style} data-tip={`${title}: ${cellText(value, kind)}`} />;
      })}
    </span>
  );
}

/** Parts of one colour share an entry. */
export const legendOf = (parts: Parts): Parts =>
  [...new Set(parts.map(([colour]) => colour))].map((colour) => [
    colour,
    parts.flatMap(([own, title]) => (own === colour ? [title] : [])).join(", "),
  ]);
