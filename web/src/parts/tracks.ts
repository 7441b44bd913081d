// What the overview and the timeline both draw.

import { amount, fixed, seconds } from "../format";
import { measure } from "../measure";
import type { Span } from "../place";
import type { Timeline } from "../protocol";
import { styled } from "../theme";
import type { Pen } from "./Canvas";

export const AXIS_HEIGHT = 18;
export const ACTIVITIES: [colour: string, text: string][] = [
  ["running", "Running"],
  ["spinning", "Spinning"],
  ["overhead", "Runtime overhead"],
];

/** Places times across a width. */
export class Scale {
  readonly span: Span;
  readonly width: number;

  constructor(span: Span, width: number) {
    this.span = span;
    this.width = width;
  }

  get length() {
    return this.span[1] - this.span[0];
  }

  x(time: number) {
    return ((time - this.span[0]) / this.length) * this.width;
  }

  time(x: number) {
    return this.span[0] + (x / this.width) * this.length;
  }
}

export function drawAxis(pen: Pen, scale: Scale, height: number) {
  const least = (scale.length * 90) / scale.width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  for (let tick = Math.ceil(scale.span[0] / step); tick * step < scale.span[1]; tick++) {
    const x = Math.round(scale.x(tick * step));
    pen.fillStyle = styled("line");
    pen.fillRect(x, 3, 1, height);
    pen.fillStyle = styled("aside");
    if (x < scale.width - 44) pen.fillText(`${fixed(tick * step, decimals)} s`, x + 5, 10);
  }
}

type Bins = Pick<Timeline, "start" | "width" | "bins">;

/** Fills the area under a value for each bin, where 1 is the full height. */
export function drawSteps(
  pen: Pen,
  scale: Scale,
  { start, width, bins }: Bins,
  [top, height]: [number, number],
  value: (bin: number) => number,
) {
  const bottom = top + height;
  pen.beginPath();
  pen.moveTo(scale.x(start), bottom);
  for (let bin = 0; bin < bins; bin++) {
    const y = bottom - Math.min(value(bin), 1) * height;
    pen.lineTo(scale.x(start + bin * width), y);
    pen.lineTo(scale.x(start + (bin + 1) * width), y);
  }
  pen.lineTo(scale.x(start + bins * width), bottom);
  pen.fill();
}

/** Of the activities up to the one given. */
export const loadAt = ({ loads }: Timeline, bin: number, activity = loads.length) =>
  loads.slice(0, activity + 1).reduce((sum, series) => sum + (series[bin] ?? 0), 0);

/** The whole CPUs that fit nearly every bin. A bin may have a sample more than its length holds. */
export function peakLoad(timeline: Timeline) {
  const loads = Array.from({ length: timeline.bins }, (_, bin) => loadAt(timeline, bin));
  loads.sort((a, b) => a - b);
  if (!measure.isTime) return loads.pop() || 1;
  return Math.max(Math.ceil((loads[Math.floor(0.98 * loads.length)] ?? 0) - 0.35), 1);
}

export const loadText = (load: number) =>
  measure.isTime ? `${Number(load.toFixed(2))} CPU${load > 1 ? "s" : ""}` : `${amount(load)}/s`;

export function drawLoads(pen: Pen, scale: Scale, timeline: Timeline, band: [number, number]) {
  const peak = peakLoad(timeline);
  for (const [activity, [colour]] of [...ACTIVITIES.entries()].reverse()) {
    if (!timeline.loads[activity]?.some(Boolean)) continue;
    pen.fillStyle = styled(colour);
    drawSteps(pen, scale, timeline, band, (bin) => loadAt(timeline, bin, activity) / peak);
  }
}

export function drawMarks(pen: Pen, scale: Scale, marks: number[], height: number) {
  pen.fillStyle = styled("text");
  for (const x of marks.map((mark) => Math.round(scale.x(mark)))) {
    pen.fillRect(x, 0, 1, height);
    pen.fill(new Path2D(`M${x - 4} 0h9l-4.500 6z`));
  }
}

export const binAt = ({ start, width }: Bins, time: number) => Math.floor((time - start) / width);

export function describeLoad(timeline: Timeline, time: number) {
  const bin = binAt(timeline, time);
  const parts = ACTIVITIES.flatMap(([, text], activity) => {
    const load = timeline.loads[activity]?.[bin];
    return load ? [`${text}: ${loadText(load)}`] : [];
  });
  return [seconds(time), ...(parts.length ? parts : ["Idle"])];
}
