// The rows of the timeline: lanes, tracks, and the wake-ups between lanes.
import { count, duration, seconds } from "../format";
import { measure } from "../measure";
import { shortName } from "../names";
import { fillFitting, type Pen } from "../parts/Canvas";
import { ACTIVITIES, binAt, drawSteps, loadText, type Scale } from "../parts/tracks";
import type { Lane, Stretch, Timeline, Track, Wait } from "../protocol";
import { styled } from "../theme";

const FULL_LEVEL = 24;
const TASK_HEIGHT = 14;
const SHORTEST_WAIT_WITH_ARROW = 8;
const MOST_ARROWS = 80;

/** As in enum layer. */
export const LAYERS: typeof ACTIVITIES = [
  ...ACTIVITIES,

  ["contending", "At a lock or barrier"],
  ["waiting", "Waiting otherwise"],
  ["preempted", "Ready with no CPU, on average"],
];

type Band = [top: number, height: number];

export interface Sheet {
  pen: Pen;
  scale: Scale;
  timeline: Timeline;
}

const levelAt = (letters: string | undefined, bin: number) =>
  ((letters?.charCodeAt(bin) || 97) - 97) / FULL_LEVEL;

const sharesAt = (lane: Lane, bin: number) =>
  lane.levels.map((letters, i) => levelAt(letters, bin) - levelAt(lane.levels[i - 1], bin));

/** A bin has the colour of its main layer, as strong as that is. */
export function drawHeat({ pen, scale, timeline }: Sheet, lane: Lane, [top, height]: Band) {
  const alpha = pen.globalAlpha;
  const edge = (bin: number) => Math.round(scale.x(timeline.start + bin * timeline.width));
  for (let bin = 0; bin < timeline.bins; bin++) {
    const shares = sharesAt(lane, bin);
    const most = Math.max(...shares);
    if (!most) continue;
    pen.fillStyle = styled(LAYERS[shares.indexOf(most)]?.[0] ?? "");
    pen.globalAlpha = alpha * most;
    pen.fillRect(edge(bin), top, edge(bin + 1) - edge(bin), height - Number(height > 5));
  }
}

/** One that lies within another is drawn over it. */
function drawStretches({ pen, scale }: Sheet, stretches: Stretch[], [top, height]: Band) {
  for (const [begin, end, , name] of stretches) {
    const x = Math.max(scale.x(begin), -1);
    const width = Math.max(Math.min(scale.x(end), scale.width + 1) - x, 2);
    pen.fillStyle = styled("surface");
    pen.fillRect(x - 1, top, width + 1, height);
    pen.fillStyle = styled(end > begin ? "task" : "text");
    pen.fillRect(x, top, width - (width > 2 ? 1 : 0), height);
    pen.fillStyle = styled("text");
    if (width > 30 && name) fillFitting(pen, name, x + 3, top + height / 2 + 0.5, width - 6);
  }
}

function drawRule({ pen, scale }: Sheet, top: number) {
  pen.fillStyle = styled("line");
  pen.fillRect(0, top, scale.width, 1);
}

export function drawLane(sheet: Sheet, lane: Lane, [top, height]: Band) {
  const above = lane.tasks.length ? TASK_HEIGHT : 0;
  drawRule(sheet, top);
  for (const [layer, letters] of [...lane.levels.entries()].reverse()) {
    if (letters === lane.levels[layer - 1]) continue;
    sheet.pen.fillStyle = styled(LAYERS[layer]?.[0] ?? "");
    const band: Band = [top + above + 4, height - above - 7];
    drawSteps(sheet.pen, sheet.scale, sheet.timeline, band, (bin) => levelAt(letters, bin));
  }
  drawStretches(sheet, lane.tasks, [top + 3, TASK_HEIGHT]);
}

export function rangeOf({ values = [] }: Track) {
  const known = values.filter((value) => value !== null);
  return [Math.min(0, ...known), Math.max(0, ...known)] as const;
}

export function drawTrack(sheet: Sheet, track: Track, [top, height]: Band) {
  const [least, most] = rangeOf(track);
  drawRule(sheet, top);
  drawStretches(sheet, track.spans ?? [], [top + 4, height - 7]);
  sheet.pen.fillStyle = styled("counter");
  if (most > least)
    drawSteps(
      sheet.pen,
      sheet.scale,
      sheet.timeline,
      [top + 4, height - 7],
      (bin) => ((track.values?.[bin] ?? least) - least) / (most - least),
    );
}

/** From each waker's call to the end of the wait, for the longest waits. */
export function drawWakeUps({ pen, scale, timeline }: Sheet, middleOf: (lane: number) => number) {
  pen.strokeStyle = pen.fillStyle = styled("text");
  pen.globalAlpha = 0.8;
  for (const { lane, wakerLane, called, begin, end } of timeline.waits?.slice(0, MOST_ARROWS) ??
    []) {
    if (
      wakerLane === undefined ||
      wakerLane === lane ||
      scale.x(end) - scale.x(begin) < SHORTEST_WAIT_WITH_ARROW
    )
      continue;
    const [x, y, toX, toY] = [
      scale.x(called ?? end),
      middleOf(wakerLane),
      scale.x(end),
      middleOf(lane),
    ];
    pen.save();
    pen.translate(toX, toY);
    pen.rotate(Math.atan2(toY - y, toX - x));
    const length = Math.hypot(toX - x, toY - y);
    pen.stroke(new Path2D(`M${-length} 0H0`));
    pen.fill(new Path2D(`M0 0l-7-3v6zM${-length - 2} 0a2 2 0 0 0 4 0a2 2 0 0 0-4 0`));
    pen.restore();
  }
}

function describeStretches(stretches: Stretch[], time: number, slack: number) {
  return stretches
    .filter(([begin, end]) => begin - slack <= time && time <= end + slack)
    .map(([begin, end, number, name]) =>
      number > 1
        ? `${count(number, "time")} in ${duration(end - begin)}: ${name ?? "several names"}`
        : `${name}: ${duration(end - begin)}`,
    );
}

function describeWait({ begin, end, object, function: waiter, holder, waker, isLock }: Wait) {
  const from = holder ? ` in ${shortName(holder)}` : "";
  return [
    `Waits ${duration(end - begin)} for ${object}${waiter ? ` in ${shortName(waiter)}` : ""}`,
    ...(waker ? [`${isLock ? "Held" : "Woken"} by ${waker}${from}`] : []),
  ];
}

const shareText = (load: number) =>
  measure.isTime ? `${Math.round(100 * load)}%` : loadText(load);

export function describeLane(timeline: Timeline, lane: Lane, index: number, time: number) {
  const parts = sharesAt(lane, binAt(timeline, time)).flatMap((share, layer) =>
    share ? [`${LAYERS[layer]?.[1]}: about ${shareText(share * (timeline.fullLoad ?? 1))}`] : [],
  );
  const wait = timeline.waits?.find(
    (each) => each.lane === index && each.begin <= time && time <= each.end,
  );
  return [
    `At ${seconds(time)}`,
    ...(parts.length ? parts : ["No samples"]),
    ...(wait ? describeWait(wait) : []),
    ...describeStretches(lane.tasks, time, timeline.width),
  ];
}

export const valueText = (value: number) =>
  `${Number(value.toPrecision(Number.isInteger(value) ? 15 : 4))}`;

export function describeTrack(timeline: Timeline, track: Track, time: number) {
  const value = track.values?.[binAt(timeline, time)] ?? null;
  const stretches = describeStretches(track.spans ?? [], time, timeline.width / 2);
  return [
    track.name,
    `At ${seconds(time)}${value === null ? "" : `: ${valueText(value)}`}`,
    ...stretches,
  ];
}
