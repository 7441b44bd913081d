// Calls as a tree in a grid, toward callees or callers.
import { useMemo } from "preact/hooks";
import { linkBranches } from "../branches";
import { useAnswer } from "../client";
import type { Column, TreeQuestion } from "../protocol";
import { childRows, FOR_A_GRID, shareCells } from "../rows";
import { Grid, type Row } from "./Grid";
import { Problem } from "./small";

interface Props {
  title: string;
  question: TreeQuestion;
  emptyText?: string;
  /** The share of the root's time that the busiest calls must have to start open. */
  opensFrom: number;
  onSelect?: (row: Row) => void;
  onActivate: (row: Row) => void;
}

export function CallGrid({ title, question: wanted, opensFrom, ...rest }: Props) {
  const { answer, question, error, isCurrent } = useAnswer("tree", { ...wanted, ...FOR_A_GRID });
  const rows = useMemo(() => {
    const root = answer && linkBranches(answer);
    if (!root || !question) return [];
    const cells = shareCells(answer.total);
    const id = question.function?.label ?? "";
    return childRows(root, id, { question, cells, opensFrom: opensFrom * root.time });
  }, [answer, question, opensFrom]);
  const columns: Column[] = [
    { title, kind: "text" },
    { title: "Total Time", kind: "amount" },
    { title: "Share", kind: "percent", hasBar: true },
    ...(wanted.toCallers ? [] : [{ title: "Self Time", kind: "amount" } as const]),
    { title: "Module", kind: "text" },
  ];
  if (error) return <Problem text={error} />;
  return <Grid label={title} columns={columns} rows={rows} isBusy={!isCurrent} {...rest} />;
}
