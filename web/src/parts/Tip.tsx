// One tooltip for the page: for any element with a data-tip, and for what a canvas shows.
import { useLayoutEffect, useRef } from "preact/hooks";
import { clamp } from "../format";
import { Store, useStore } from "../store";

const PATIENCE = 350;
const GAP = 14;

interface Shown {
  lines: string[];
  x: number;
  y: number;
}

const shown = new Store<Shown | null>(null);
let timer = 0;

export function hideTip() {
  clearTimeout(timer);
  if (shown.value) shown.set(null);
}

/** Of several lines, the first is the heading. */
export function showTip(event: MouseEvent, lines: string[] | null | undefined) {
  if (lines) shown.set({ lines, x: event.clientX, y: event.clientY });
  else hideTip();
}

function offerTip({ target, type }: Event) {
  hideTip();
  const owner = target instanceof Element && target.closest<HTMLElement>("[data-tip]");
  if (!owner || (type === "focusin" && !owner.matches(":focus-visible"))) return;
  const text = owner.dataset.tip ?? "";
  const isCut = [owner, ...owner.children].some((each) => each.scrollWidth > each.clientWidth);
  if (!text || (text === owner.textContent && !isCut)) return;
  const { left, bottom } = owner.getBoundingClientRect();
  const tip = { lines: text.split("\n"), x: left - GAP, y: bottom - GAP + 4 };
  timer = window.setTimeout(() => shown.set(tip), PATIENCE);
}

for (const type of ["pointerover", "focusin"]) addEventListener(type, offerTip);
for (const type of ["pointerdown", "keydown", "wheel", "hashchange"])
  addEventListener(type, hideTip, { passive: true });

export function Tip() {
  const tip = useStore(shown);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!tip || !box.current) return;
    const { offsetWidth, offsetHeight, style } = box.current;
    const fitsBelow = tip.y + GAP + offsetHeight < innerHeight;
    const x = clamp(tip.x + GAP, 4, innerWidth - offsetWidth - 4);
    const y = fitsBelow ? tip.y + GAP : Math.max(tip.y - GAP - offsetHeight, 4);
    style.translate = `${x}px ${y}px`;
  });
  return (
    tip && (
      <div class="tip" role="tooltip" ref={box}>
        {tip.lines.map((line) => (
          <div key={line}>{line}</div>
        ))}
      </div>
    )
  );
}
