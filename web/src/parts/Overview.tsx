// The CPUs in use over the whole run, above each view.
import { useRef } from "preact/hooks";
import { useAnswer } from "../client";

import { usePlace } from "../place";
import { Canvas, type Pen, useSize } from "./Canvas";
import { TimeArea } from "./TimeArea";
import {
  AXIS_HEIGHT,
  describeLoad,
  drawAxis,
  drawLoads,
  drawMarks,
  loadText,
  peakLoad,
  Scale,
} from "./tracks";

const HEIGHT = 52;

export function Overview({ elapsed }: { elapsed: number }) {
  const { answer, isCurrent } = useAnswer(
    "timeline",
    { ...usePlace().aboutAllTimes, bins: 500 },
    true,
  );
  const frame = useRef<HTMLDivElement>(null);
  const { width } = useSize(frame);
  const scale = new Scale([0, elapsed || 1], width);
  const draw = (pen: Pen) => {
    drawAxis(pen, scale, HEIGHT);
    if (!answer) return;
    drawLoads(pen, scale, answer, [AXIS_HEIGHT + 2, HEIGHT - AXIS_HEIGHT - 2]);
    drawMarks(pen, scale, answer.marks, HEIGHT);
  };
  return (
    <div class="overview" aria-busy={!isCurrent}>
      <span class="aside">{answer && loadText(peakLoad(answer))}</span>
      <div ref={frame}>
        <TimeArea scale={scale} describe={(time) => answer && describeLoad(answer, time)}>
          <Canvas width={width} height={HEIGHT} label="CPUs in use over the run" draw={draw} />
        </TimeArea>
      </div>
    </div>
  );
}
