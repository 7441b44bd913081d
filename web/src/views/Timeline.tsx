// A lane for each thread, process or rank, with the hotspots of the chosen time below.
import { useRef, useState } from "preact/hooks";
import { useAnswer } from "../client";
import { amount, clamp, count, sentence } from "../format";
import { Canvas, type Pen, pointIn, useSize } from "../parts/Canvas";
import { ReportGrid, useReport } from "../parts/ReportGrid";
import { Choice, Legend, Problem, Toolbar } from "../parts/small";
import { TimeArea } from "../parts/TimeArea";
import {
  ACTIVITIES,
  AXIS_HEIGHT,
  describeLoad,
  drawAxis,
  drawLoads,
  drawMarks,
  loadText,
  peakLoad,
  Scale,
} from "../parts/tracks";
import { adjust, go, type Span, setFilters, spanText, usePlace } from "../place";
import { isLive, type Lane, start } from "../protocol";
import type { ViewProps } from "./common";
import {
  describeLane,
  describeTrack,
  drawHeat,
  drawLane,
  drawTrack,
  drawWakeUps,
  LAYERS,
  rangeOf,
  valueText,
} from "./lanes";

const HEAD_HEIGHT = AXIS_HEIGHT + 40;
const TALLEST_LANE = 48;
const TRACK_HEIGHT = 26;
const LABEL_WIDTH = 220;
/** Lanes are asked for in pages, so that most scrolling needs no question. */
const LANES_PER_PAGE = 16;
const SHORTEST_SPAN = 1e-5;

function useZoom(elapsed: number) {
  const whole: Span = [0, elapsed || 1];
  const span = usePlace().span("zoom") ?? whole;
  const length = span[1] - span[0];
  const show = (begin: number, wanted: number) => {
    const kept = clamp(wanted, SHORTEST_SPAN, whole[1]);
    const from = clamp(begin, 0, whole[1] - kept);
    adjust({ zoom: kept < whole[1] ? spanText([from, from + kept]) : null });
  };
  return {
    span,
    isWhole: span === whole,
    pan: (share: number) => show(span[0] + share * length, length),
    /** `at` is the share of the width that stays in place. */
    zoom: (factor: number, at = 0.5) => show(span[0] + at * length * (1 - factor), length * factor),
  };
}

export function Timeline({ summary }: ViewProps) {
  const place = usePlace();
  const keys = summary.keys.filter(
    ({ name, isOfThread }) =>
      isOfThread &&
      !name.endsWith("-id") &&
      (isLive || start.questions?.some((each) => each.key === name)),
  );
  const key = place.get("lanes") || (keys.some(({ name }) => name === "rank") ? "rank" : "thread");
  const keyTitle = keys.find(({ name }) => name === key)?.title ?? key;
  const { span, isWhole, pan, zoom } = useZoom(summary.elapsed);
  const frame = useRef<HTMLDivElement>(null);
  const size = useSize(frame);
  const [top, setTop] = useState(0);
  const [[laneCount, trackCount], setCounts] = useState([0, 0]);
  const look = place.get("look") || (key === "rank" ? "heat" : "graphs");
  const isHeatMap = look === "heat";
  const hasTasks = summary.keys.some(({ name }) => name === "task");
  const lanesTop = HEAD_HEIGHT + trackCount * TRACK_HEIGHT;
  const room = size.height - HEAD_HEIGHT;
  const fitting = Math.floor((size.height - lanesTop) / laneCount);
  const laneHeight = clamp(fitting || 0, isHeatMap ? 3 : hasTasks ? 36 : 24, TALLEST_LANE);
  const width = Math.max(size.width - LABEL_WIDTH, 1);
  const scale = new Scale(span, width);

  // The lanes that are chosen do not hide the others.
  const isChoice = (filter: { key: string; excludes?: boolean }) =>
    filter.key === key && !filter.excludes;
  const chosen = place.filters.filter(isChoice).map(({ value }) => value);
  const { results, scope } = place.aboutAllTimes;
  const first = Math.max(Math.floor((top - trackCount * TRACK_HEIGHT) / laneHeight), 0);
  const inSight = Math.ceil(room / laneHeight) + 1;
  const question = {
    ...{ results, scope: { ...scope, filters: scope.filters.filter((each) => !isChoice(each)) } },
    ...{ key, byTime: !!place.get("order"), from: span[0], to: span[1] },
    bins: (isHeatMap ? 30 : 100) * Math.ceil(width / 200),
    firstLane: first - (first % LANES_PER_PAGE),
    mostLanes: LANES_PER_PAGE * (1 + Math.ceil(Math.max(inSight, 20) / LANES_PER_PAGE)),
  };
  const { answer, error, isCurrent } = useAnswer("timeline", size.width ? question : null);
  const hasWaits = summary.reports.some(({ name }) => name === "waits");
  const below = (hasWaits && place.get("below")) || "hotspots";
  const table = useReport({ report: below, keys: below === "waits" ? [] : ["function"] });
  const known = (isLive ? answer?.laneCount : answer?.lanes?.length) ?? 0;
  const tracks = answer?.tracks ?? [];
  if (known !== laneCount || tracks.length !== trackCount) setCounts([known, tracks.length]);

  const laneAt = (index: number) => answer?.lanes?.[index - (answer.firstLane ?? 0)];
  const topOf = (index: number) => lanesTop + index * laneHeight - top;
  const topOfTrack = (index: number) => HEAD_HEIGHT + index * TRACK_HEIGHT - top;
  const shown = Array.from({ length: Math.max(inSight, 0) }, (_, i) => first + i).flatMap(
    (index) => {
      const lane = laneAt(index);
      return lane ? [{ index, lane }] : [];
    },
  );
  const nameOf = ({ name }: Lane) =>
    typeof name === "number" ? `${keyTitle} ${name}` : `${name ?? "[Unknown]"}`;
  const isChosen = (lane: Lane) => chosen.includes(`${lane.name}`);
  const toggle = (lane: Lane) =>
    setFilters(
      isChosen(lane)
        ? place.filters.filter((each) => !isChoice(each) || each.value !== `${lane.name}`)
        : [...place.filters, { key, value: `${lane.name ?? "[Unknown]"}` }],
    );

  const draw = (pen: Pen) => {
    drawAxis(pen, scale, size.height);
    if (!answer) return;
    drawLoads(pen, scale, answer, [AXIS_HEIGHT + 4, HEAD_HEIGHT - AXIS_HEIGHT - 10]);
    drawMarks(pen, scale, answer.marks, size.height);
    pen.beginPath();
    pen.rect(0, HEAD_HEIGHT, width, size.height);
    pen.clip();
    const sheet = { pen, scale, timeline: answer };
    for (const [index, track] of tracks.entries())
      drawTrack(sheet, track, [topOfTrack(index), TRACK_HEIGHT]);
    for (const { index, lane } of shown) {
      pen.globalAlpha = chosen.length && !isChosen(lane) ? 0.35 : 1;
      (isHeatMap ? drawHeat : drawLane)(sheet, lane, [topOf(index), laneHeight]);
    }
    if (!isHeatMap) drawWakeUps(sheet, (lane) => topOf(lane) + laneHeight / 2);
  };
  const describe = (time: number, y: number) => {
    if (!answer || y < HEAD_HEIGHT) return answer && describeLoad(answer, time);
    const track = tracks[Math.floor((y + top - HEAD_HEIGHT) / TRACK_HEIGHT)];
    if (track) return describeTrack(answer, track, time);
    const index = Math.floor((y + top - lanesTop) / laneHeight);
    const lane = laneAt(index);
    return lane && [nameOf(lane), ...describeLane(answer, lane, index, time)];
  };
  const onWheel = (event: WheelEvent) => {
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && !event.metaKey && !isSideways) return;
    event.preventDefault();
    if (isSideways) pan((event.deltaX || event.deltaY) / width);
    else
      zoom(
        Math.exp(clamp(event.deltaY, -40, 40) / 100),
        clamp((pointIn(event)[0] - LABEL_WIDTH) / width, 0, 1),
      );
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const actions: Record<string, () => void> = {
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      ArrowLeft: () => pan(-0.2),
      ArrowRight: () => pan(0.2),
      Escape: () => adjust({ zoom: null }),
      f: () => isLive && go({ time: spanText(span) }),
    };
    if (!event.ctrlKey && !event.metaKey && !event.altKey) actions[event.key]?.();
  };

  return (
    <>
      <Toolbar title="Timeline">
        <Choice
          label="Lanes"
          value={key}
          choices={keys.map(({ name, title }) => [name, title])}
          onChoose={(lanes) => go({ lanes })}
        />
        {isLive && (
          <Choice
            label="Order"
            value={place.get("order")}
            choices={[
              ["", "as started"],
              ["time", "busiest first"],
            ]}
            onChoose={(order) => go({ order })}
          />
        )}
        <Choice
          label="Look"
          value={look}
          choices={[
            ["graphs", "graphs"],
            ["heat", "heat map"],
          ]}
          onChoose={(chosen) => go({ look: chosen })}
        />
        {hasWaits && (
          <Choice
            label="Below"
            value={below}
            choices={[
              ["hotspots", "hotspots"],
              ["waits", "waits"],
            ]}
            onChoose={(chosen) => go({ below: chosen })}
          />
        )}
        <span class="grow" />
        <button
          type="button"
          aria-label="Zoom in"
          data-tip="Zoom in: + or Ctrl and the wheel"
          onClick={() => zoom(0.5)}
        >
          +
        </button>
        <button type="button" aria-label="Zoom out" disabled={isWhole} onClick={() => zoom(2)}>
          −
        </button>
        <button
          type="button"
          disabled={!place.span("time")}
          onClick={() => go({ zoom: place.get("time") })}
        >
          Zoom to selection
        </button>
        <button type="button" disabled={isWhole} onClick={() => go({ zoom: null })}>
          Whole run
        </button>
      </Toolbar>
      <Problem text={error} />
      <div
        class="timeline"
        ref={frame}
        style={{ maxHeight: answer && `${lanesTop + Math.max(laneCount, 2) * TALLEST_LANE + 2}px` }}
        role="application"
        tabIndex={0}
        aria-label="Timeline. Plus and minus zoom, left and right pan, F filters to the time in sight."
        aria-busy={!isCurrent}
        onScroll={(event) => setTop(event.currentTarget.scrollTop)}
        {...{ onWheel, onKeyDown }}
      >
        <div style={{ height: `${Math.max(lanesTop + laneCount * laneHeight, size.height)}px` }}>
          <div class="lanes" style={{ height: `${size.height}px`, "--labels": `${LABEL_WIDTH}px` }}>
            <div class="labels">
              <div class="head" style={{ height: `${HEAD_HEIGHT}px` }}>
                <strong>{answer && count(answer.laneCount ?? 0, "lane")}</strong>
                <span class="aside">{answer && `up to ${loadText(peakLoad(answer))}`}</span>
              </div>
              {tracks.map((track, index) => (
                <div
                  class="track"
                  key={index}
                  style={{ top: `${topOfTrack(index)}px`, height: `${TRACK_HEIGHT}px` }}
                >
                  <span class="cut grow" data-tip={track.name}>
                    {track.name}
                  </span>
                  <span class="aside">{track.values && `≤ ${valueText(rangeOf(track)[1])}`}</span>
                </div>
              ))}
              {shown
                .filter(({ index }) => index % Math.ceil(24 / laneHeight) === 0)
                .map(({ index, lane }) => (
                  <button
                    type="button"
                    key={index}
                    class={laneHeight < 24 ? "of-many" : ""}
                    style={{ top: `${topOf(index)}px`, height: `${Math.max(laneHeight, 24)}px` }}
                    aria-pressed={isChosen(lane)}
                    onClick={() => isLive && toggle(lane)}
                  >
                    <span class="cut grow" data-tip={nameOf(lane)}>
                      {nameOf(lane).replace(/ \(TID: (\d+)\)$/, " $1")}
                    </span>
                    <span class="aside">{amount(lane.time)}</span>
                  </button>
                ))}
            </div>
            <TimeArea scale={scale} describe={describe}>
              <Canvas
                width={width}
                height={size.height}
                label="Each lane's activity over time"
                draw={draw}
              />
            </TimeArea>
          </div>
        </div>
      </div>
      <Legend entries={LAYERS.slice(0, answer?.lanes?.[0]?.levels.length ?? ACTIVITIES.length)}>
        {!!answer?.waits?.length && !isHeatMap && (
          <li>An arrow goes from a waker to the thread that it woke.</li>
        )}
      </Legend>
      <ReportGrid label={`${sentence(below)} of the chosen time and lanes`} reply={table} />
    </>
  );
}
