// Dragging across it sets the time filter; dragging an edge of the selection moves that edge.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { clamp, duration, seconds } from "../format";
import { go, type Span, spanText, usePlace } from "../place";
import { isLive } from "../protocol";
import { pointIn } from "./Canvas";
import { hideTip, showTip } from "./Tip";
import type { Scale } from "./tracks";

const GRIP = 5;

interface Props {
  scale: Scale;
  describe: (time: number, y: number) => string[] | undefined;
  children: ComponentChildren;
}

export function TimeArea({ scale, describe, children }: Props) {
  const chosen = usePlace().span("time");
  const [drag, setDrag] = useState<{ anchor: number; time: number } | null>(null);
  const timeAt = (event: MouseEvent) => scale.time(clamp(pointIn(event)[0], 0, scale.width));
  const edgeAt = (event: MouseEvent) =>
    chosen?.findIndex((edge) => Math.abs(scale.x(edge) - pointIn(event)[0]) <= GRIP) ?? -1;
  const between = (a: number, b: number): Span => [Math.min(a, b), Math.max(a, b)];

  const onPointerDown = (event: PointerEvent) => {
    if (event.button || !isLive) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    const time = timeAt(event);
    setDrag({ anchor: chosen?.[1 - edgeAt(event)] ?? time, time });
  };
  const onPointerMove = (event: PointerEvent) => {
    const time = timeAt(event);
    (event.currentTarget as HTMLElement).style.cursor = edgeAt(event) < 0 ? "" : "ew-resize";
    if (!drag) return showTip(event, describe(time, pointIn(event)[1]));
    const [begin, end] = between(drag.anchor, time);
    showTip(event, [duration(end - begin), `${seconds(begin)} – ${seconds(end)}`]);
    setDrag({ ...drag, time });
  };
  const onPointerUp = (event: PointerEvent) => {
    if (!drag) return;
    const span = between(drag.anchor, timeAt(event));
    const isClick = scale.x(span[1]) - scale.x(span[0]) < 3;
    setDrag(null);
    hideTip();
    if (!isClick || chosen) go({ time: isClick ? null : spanText(span) });
  };

  const shown = drag && drag.anchor !== drag.time ? between(drag.anchor, drag.time) : chosen;
  const [left = 0, right = 0] =
    shown?.map((time) => clamp(scale.x(time), -2, scale.width + 2)) ?? [];
  return (
    <div
      class={isLive ? "time-area drags" : "time-area"}
      {...{ onPointerDown, onPointerMove, onPointerUp }}
      onPointerCancel={() => setDrag(null)}
      onPointerLeave={hideTip}
    >
      {children}
      {shown && <div class="selection" style={{ left: `${left}px`, width: `${right - left}px` }} />}
    </div>
  );
}
