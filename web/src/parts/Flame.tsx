// A flame graph, with its root at the top. A click zooms; the frames above stay, to go back by.
import { useMemo, useRef, useState } from "preact/hooks";
import { type Branch, follow, linkBranches, originOf, pathTo } from "../branches";
import { useAnswer } from "../client";
import { amount, percent, percentOf, signed } from "../format";
import { splitName } from "../names";
import { adjust, go, naming, usePlace } from "../place";
import { isLive, type TreeFunction, type TreeQuestion } from "../protocol";
import { styled } from "../theme";
import { Canvas, fillFitting, type Pen, pointIn, useSize } from "./Canvas";
import { Problem } from "./small";
import { hideTip, showTip } from "./Tip";

const ROW_HEIGHT = 19;
const FINENESS = { leastShown: 0.001, leastOpened: 0.001, mostBranches: 8000 };
/** Above a zoomed frame, there is room for this many of its callers. */
const CALLERS_IN_SIGHT = 4;

interface Box {
  function: TreeFunction | null;
  /** Null above the zoomed frame. */
  branch: Branch | null;
  depth: number;
  /** As shares of the width. */
  left: number;
  width: number;
}

/** In a comparison a frame is as wide as both its times, so that what has gone still shows. */
const sizeOf = (branch: Branch) => branch.time + branch.before;

function layOut(root: Branch, above: TreeFunction[]): Box[] {
  const callers = above.length ? [null, ...above.slice(0, -1)] : [];
  const whole = { left: 0, width: 1 };
  const boxes: Box[] = callers.map((each, depth) => ({
    function: each,
    branch: null,
    depth,
    ...whole,
  }));
  boxes.push({ function: root.function, branch: root, depth: above.length, ...whole });
  for (const box of boxes) {
    let left = box.left;
    for (const branch of box.branch?.children ?? []) {
      const width = sizeOf(branch) / sizeOf(root);
      boxes.push({ function: branch.function, branch, depth: box.depth + 1, left, width });
      left += width;
    }
  }
  return boxes;
}

/** Until the finer answer for a zoomed frame comes, the whole graph's part of it stands in. */
function useBoxes(question: TreeQuestion, path: number[]) {
  const whole = useAnswer("tree", { ...question, ...FINENESS });
  const zoomed = useAnswer(
    "tree",
    path.length && isLive ? { ...question, ...FINENESS, path } : null,
  );
  const pathText = path.join();
  const part = zoomed.question?.path?.join() === pathText ? zoomed.answer : undefined;
  const boxes = useMemo(() => {
    const fine = part && linkBranches(part);
    if (part && fine) return layOut(fine, part.path);
    const root = whole.answer && linkBranches(whole.answer);
    const steps = root ? follow(root, path) : [];
    const start = steps[steps.length - 1];
    const above = steps.flatMap((step) => step.function ?? []);
    return start ? layOut(start, above) : [];
  }, [whole.answer, part, pathText]);
  const isBusy = !whole.isCurrent || !zoomed.isCurrent;
  return { boxes, total: whole.answer?.total ?? 0, error: whole.error, isBusy };
}

function colourOf({ function: each, branch }: Box, compares: boolean): [string, number] {
  if (!each || !branch) return ["flame-unknown", 0.7];
  if (compares) {
    const change = branch.time - branch.before;
    if (Math.abs(change) <= branch.noise) return ["flame-unknown", 0.8];
    const strength = Math.abs(change) / Math.max(branch.time, branch.before);
    return [change > 0 ? "flame-slower" : "flame-faster", 0.4 + 0.6 * strength];
  }
  return [`flame-${originOf(each)}`, 0.72 + 0.07 * ((each.id * 7) % 5)];
}

function describe(box: Box, total: number, compares: boolean) {
  const { label = "All", module } = box.function ?? {};
  const lines = module ? [label, module] : [label];
  if (!box.branch) return lines;
  const { time, self, before, noise } = box.branch;
  const change = signed(amount(time - before), time - before);
  return compares
    ? [...lines, `${amount(before)} → ${amount(time)}`, `Change ${change} ± ${amount(noise)}`]
    : [
        ...lines,
        `Total ${amount(time)} · ${percent(percentOf(time, total))}`,
        `Self ${amount(self)}`,
      ];
}

export function Flame({ question }: { question: TreeQuestion }) {
  const place = usePlace();
  const path = place.get("path").split(".").filter(Boolean).map(Number);
  const { boxes, total, error, isBusy } = useBoxes(question, path);
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const [top, setTop] = useState(0);
  const [focused, setFocused] = useState<Box | null>(null);
  const compares = question.results.length > 1;
  const search = place.get("search").toLowerCase();
  const rootBox = boxes.find((box) => box.branch);
  const cursor = focused && boxes.includes(focused) ? focused : null;

  const nameOf = ({ function: each }: Box) =>
    each ? naming(compares ? { ...each, module: "" } : each) : {};
  const zoomTo = (box: Box | undefined) => {
    if (!box || !rootBox) return;
    const callers = boxes.slice(1, Math.min(box.depth, rootBox.depth) + 1);
    const below =
      box.branch && box !== rootBox ? pathTo(box.branch).slice(rootBox.depth - box.depth) : [];
    const ids = [...callers.map((each) => each.function?.id), ...below];
    go({ path: ids.join("."), ...nameOf(box) });
    frame.current?.scrollTo(0, (box.depth - CALLERS_IN_SIGHT) * ROW_HEIGHT);
  };
  const boxAt = (depth: number, at: number) =>
    boxes.find((box) => box.depth === depth && box.left <= at && at < box.left + box.width);
  const boxUnder = (event: MouseEvent) => {
    const [x, y] = pointIn(event);
    return boxAt(Math.floor((y + top) / ROW_HEIGHT), x / width);
  };
  const moveTo = (box: Box | undefined) => {
    if (!box) return;
    setFocused(box);
    adjust(nameOf(box));
    const y = box.depth * ROW_HEIGHT;
    if (y < top || y + ROW_HEIGHT > top + height) frame.current?.scrollTo(0, y - height / 2);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const from = cursor ?? rootBox;
    if (!from || event.altKey) return;
    const row = boxes.filter((box) => box.depth === from.depth);
    const inside = from.left + 1e-9;
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(boxAt(from.depth + 1, inside)),
      ArrowUp: () => moveTo(boxAt(from.depth - 1, inside)),
      ArrowLeft: () => moveTo(row[row.indexOf(from) - 1]),
      ArrowRight: () => moveTo(row[row.indexOf(from) + 1]),
      Enter: () => zoomTo(from),
      Escape: () => zoomTo(boxes[0]),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  };

  const draw = (pen: Pen) => {
    for (const box of boxes) {
      const [x, y, w] = [box.left * width, box.depth * ROW_HEIGHT - top, box.width * width];
      if (w < 0.4 || y < -ROW_HEIGHT || y > height) continue;
      const label = box.function?.label ?? "All";
      const [colour, alpha] = colourOf(box, compares);
      const isMatch = !!search && !!box.function && label.toLowerCase().includes(search);
      pen.fillStyle = styled(isMatch ? "flame-match" : colour);
      pen.globalAlpha = isMatch ? 1 : search ? 0.3 : alpha;
      pen.fillRect(x, y, Math.max(w - 1, 0.6), ROW_HEIGHT - 1);
      pen.globalAlpha = 1;
      pen.fillStyle = pen.strokeStyle = styled("text");
      const isChosen = cursor ? box === cursor : w > 3 && label === place.function?.label;
      if (isChosen) pen.strokeRect(x + 0.5, y + 0.5, w - 2, ROW_HEIGHT - 2);
      if (w < 26) continue;
      const [scope, base] = splitName(label);
      const text = pen.measureText(scope + base).width < w - 9 ? scope + base : base;
      fillFitting(pen, text, x + 4, y + ROW_HEIGHT / 2, w - 8);
    }
  };
  const depth = (boxes[boxes.length - 1]?.depth ?? 0) + 1;
  const isEmpty = !isBusy && rootBox?.branch && !sizeOf(rootBox.branch);
  return (
    <div
      class="flame"
      ref={frame}
      role="application"
      tabIndex={0}
      aria-label="Flame graph. Arrow keys move, Enter zooms in, Escape zooms out."
      aria-busy={isBusy}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
      onClick={(event) => zoomTo(boxUnder(event))}
      onPointerLeave={hideTip}
      onPointerMove={(event) => {
        const box = boxUnder(event);
        event.currentTarget.style.cursor = box ? "pointer" : "";
        showTip(event, box && describe(box, total, compares));
      }}
    >
      <Problem text={error} />
      <div style={{ height: `${Math.max(depth * ROW_HEIGHT, height)}px` }}>
        <Canvas width={width} height={height} label={`${boxes.length} frames`} draw={draw} />
      </div>
      {isEmpty && <p class="empty">Nothing passes the filters.</p>}
      <p class="unseen" aria-live="polite">
        {cursor && describe(cursor, total, compares).join(", ")}
      </p>
    </div>
  );
}
