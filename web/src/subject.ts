import { useAnswer } from "./client";
import { usePlace } from "./place";
import type { FunctionName } from "./protocol";
import { tableRows } from "./rows";

/** The chosen function, or else the one with most time. */
export function useSubject(): { name: FunctionName | null; isBusy: boolean } {
  const place = usePlace();
  const question = { ...place.about, report: "hotspots", keys: ["function"], limit: 5 };
  const { answer, isCurrent } = useAnswer("table", place.function ? null : question);
  const names = answer ? tableRows(answer).flatMap((row) => row.function ?? []) : [];
  const hottest = names.find(({ label }) => !/^\[(?!Loop)/.test(label)) ?? names[0];
  return { name: place.function ?? hottest ?? null, isBusy: !isCurrent };
}
