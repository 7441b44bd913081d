// How lines of source and assembly look.
import type { Row } from "../parts/Grid";
import type { Cell } from "../protocol";

const KEYWORDS =
  "auto|bool|break|call|case|char|class|const|continue|default|do|double|else|end|enum|float|fn|for|" +
  "function|goto|if|inline|int|integer|let|long|loop|match|mut|real|return|short|static|struct|" +
  "subroutine|switch|template|then|typename|unsigned|void|while";
/** The groups are: a remark, a literal, a keyword. */
const SOURCE = new RegExp(
  `(//.*|/\\*.*?(?:\\*/|$)|^\\s*[*!](?: .*|/|$))|("(?:[^"\\\\]|\\\\.)*"|\\b\\d[\\w.]*)|(^\\s*#\\s*\\w+|\\b(?:${KEYWORDS})\\b)|\\w+|[^\\w"/]|.`,
  "g",
);
const ASSEMBLY = /(<.*)|(\b0x\w+)|(^\S+)|\w+|./g;
const LONGEST_COLOURED = 300;

/** The spaces that every line starts with, which would only take room. */
export const commonMargin = (rows: Row[]) =>
  rows.reduce((least, { cells }) => {
    const margin = cells.Source === "[Unknown]" ? -1 : `${cells.Source}`.search(/\S/);
    return margin < 0 ? least : Math.min(least, margin);
  }, LONGEST_COLOURED);

interface Props {
  text: Cell | undefined;
  margin?: number;
  isAssembly?: boolean;
}

export function Code({ text, margin, isAssembly }: Props) {
  const whole = text === "[Unknown]" ? "" : `${text ?? ""}`.slice(margin);
  const tokens = whole.slice(0, LONGEST_COLOURED).matchAll(isAssembly ? ASSEMBLY : SOURCE);
  return (
    <code class="cut" data-tip={whole}>
      {[...tokens].map(([token, remark, literal, keyword], i) => {
        const kind = remark ? "aside" : literal ? "literal" : keyword && "keyword";
        return kind ? (
          <span key={i} class={kind}>
            {token}
          </span>
        ) : (
          token
        );
      })}
      {whole.slice(LONGEST_COLOURED)}
    </code>
  );
}

const MOST_BRACKETS = 5;
const BACKWARD_JUMP = /^(?:j\w+|loop\w*|b|b\.\w+|[ct]bn?z)\s.*?(0x[0-9a-f]+)$/;

/** Brackets beside the instructions that a backward jump repeats; shorter ones are further in. */
export function loopBrackets(rows: Row[]) {
  const indexOf = new Map(rows.map((row, index) => [row.name, index]));
  const lastByFirst = new Map<number, number>();
  rows.forEach((row, index) => {
    const first = indexOf.get(BACKWARD_JUMP.exec(`${row.cells.Assembly}`)?.[1] ?? "");
    if (first !== undefined && first < index) lastByFirst.set(first, index);
  });
  const columns: [first: number, last: number][][] = [];
  for (const span of [...lastByFirst].sort(([a, b], [c, d]) => b - a - (d - c))) {
    const overlaps = columns.map((each) =>
      each.some(([first, last]) => first <= span[1] && span[0] <= last),
    );
    const column = overlaps.lastIndexOf(true) + 1;
    if (column < MOST_BRACKETS) columns[column] = [...(columns[column] ?? []), span];
  }
  columns.reverse();
  return (row: Row) => {
    const index = indexOf.get(row.name) ?? -1;
    return columns.map((spans, column) => {
      const span = spans.find(([first, last]) => first <= index && index <= last);
      const part = !span ? "" : index === span[0] ? "first" : index === span[1] ? "last" : "middle";
      return <span key={column} class={`bracket ${part}`} />;
    });
  };
}
