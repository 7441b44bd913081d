// One lane of the timeline.
import { percent, seconds } from "../format";
import type { Pen } from "../parts/Canvas";
import { ACTIVITIES, binAt, drawSteps, type Scale } from "../parts/tracks";
import type { Lane, Timeline } from "../protocol";
import { styled } from "../theme";

const FULL_LEVEL = 24;

const levelAt = (letters: string | undefined, bin: number) =>
  ((letters?.charCodeAt(bin) || 97) - 97) / FULL_LEVEL;

const sharesAt = (lane: Lane, bin: number) =>
  lane.levels.map((letters, i) => levelAt(letters, bin) - levelAt(lane.levels[i - 1], bin));

/** A bin has the colour of its main activity, as strong as the lane is busy. */
function drawHeat(
  pen: Pen,
  scale: Scale,
  timeline: Timeline,
  lane: Lane,
  [top, height]: [number, number],
) {
  const alpha = pen.globalAlpha;
  const edge = (bin: number) => Math.round(scale.x(timeline.start + bin * timeline.width));
  for (let bin = 0; bin < timeline.bins; bin++) {
    const shares = sharesAt(lane, bin);
    const most = Math.max(...shares);
    if (!most) continue;
    pen.fillStyle = styled(ACTIVITIES[shares.indexOf(most)]?.[0] ?? "");
    pen.globalAlpha = alpha * most;
    pen.fillRect(edge(bin), top, edge(bin + 1) - edge(bin), height - Number(height > 5));
  }
}

export function drawLane(
  pen: Pen,
  scale: Scale,
  timeline: Timeline,
  lane: Lane,
  [top, height]: [number, number],
  isHeatMap: boolean,
) {
  if (isHeatMap) return drawHeat(pen, scale, timeline, lane, [top, height]);
  pen.fillStyle = styled("line");
  pen.fillRect(0, top, scale.width, 1);
  for (const [activity, [colour]] of [...ACTIVITIES.entries()].reverse()) {
    const letters = lane.levels[activity];
    if (letters === lane.levels[activity - 1]) continue;
    pen.fillStyle = styled(colour);
    drawSteps(pen, scale, timeline, [top + 4, height - 6], (bin) => levelAt(letters, bin));
  }
}

export function describeLane(timeline: Timeline, lane: Lane, time: number) {
  const parts = sharesAt(lane, binAt(timeline, time)).flatMap((share, activity) => {
    const load = 100 * share * (timeline.fullLoad ?? 1);
    return share
      ? [`${ACTIVITIES[activity]?.[1]}: about ${percent(load).replace(/\.\d/, "")} of a CPU`]
      : [];
  });
  return [`At ${seconds(time)}`, ...(parts.length ? parts : ["Not on a CPU"])];
}
