// The filters and the choice of frames, which hold for every view.
import { useId, useState } from "preact/hooks";
import { useAnswer } from "../client";
import { seconds } from "../format";
import { shortName } from "../names";
import {
  addFilters,
  filterText,
  go,
  LOOP_MODES,
  STACK_MODES,
  setFilters,
  spanText,
  usePlace,
} from "../place";
import type { Summary } from "../protocol";
import { Choice, Icon, Menu, onSubmit } from "./small";

function Chip({ name, value, onRemove }: { name: string; value: string; onRemove: () => void }) {
  return (
    <span class="chip">
      <span class="aside">{name}</span>
      <span class="cut" data-tip={value}>
        {shortName(value)}
      </span>
      <button type="button" aria-label={`Remove the filter ${name} ${value}`} onClick={onRemove}>
        <Icon path="m5 5 6 6m0-6-6 6" />
      </button>
    </span>
  );
}

function FilterForm({ summary }: { summary: Summary }) {
  const place = usePlace();
  const [key, setKey] = useState("module");
  const [search, setSearch] = useState("");
  const list = useId();
  const scope = { ...place.scope, filters: place.filters.filter((each) => each.key !== key) };
  const question = { ...place.about, scope, report: "hotspots", keys: [key], search, limit: 50 };
  const values = useAnswer("table", question).answer?.rows.map((row) => `${row[0]}`);
  const add = onSubmit((field) =>
    addFilters({ key, value: search, excludes: !!field("excludes") }),
  );
  const keys = summary.keys
    .filter((each) => !each.isOfWait)
    .map(({ name, title }): [string, string] => [name, title]);
  return (
    <form class="inline" onSubmit={add}>
      <Choice label="By" value={key} choices={keys} onChoose={setKey} />
      <select name="excludes" aria-label="Keep or leave out">
        <option value="">is</option>
        <option value="yes">is not</option>
      </select>
      <input
        aria-label="Value"
        list={list}
        required
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <datalist id={list}>
        {[...new Set(values)].map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
      <button type="submit">Add</button>
    </form>
  );
}

function TimeForm({ elapsed }: { elapsed: number }) {
  const [begin, end] = usePlace().span("time") ?? [0, elapsed];
  const [from, setFrom] = useState(begin);
  const set = onSubmit((field) => go({ time: spanText([from, Number(field("end"))]) }));
  return (
    <form class="inline" onSubmit={set}>
      <label class="choice">
        <span>From</span>
        <input
          {...{ type: "number", step: "any", min: 0, required: true, defaultValue: begin }}
          onInput={(event) => setFrom(event.currentTarget.valueAsNumber)}
        />
      </label>
      <label class="choice">
        <span>to</span>
        <input name="end" type="number" step="any" min={from + 1e-6} required defaultValue={end} />
      </label>
      <span class="aside grow">seconds</span>
      <button type="submit">Set</button>
    </form>
  );
}

const MODES: [field: string, label: string, values: string[], texts: string[]][] = [
  ["inline-mode", "Inlined", ["on", "off"], ["shown", "folded"]],
  ["call-stack-mode", "System code", STACK_MODES, ["shown", "first only", "folded"]],
  ["loop-mode", "Loops", LOOP_MODES, ["hidden", "shown", "only"]],
];

export function FilterBar({ summary }: { summary: Summary }) {
  const place = usePlace();
  const { filters } = place;
  const time = place.span("time");
  const titleOf = (key: string) => summary.keys.find((each) => each.name === key)?.title ?? key;
  return (
    <section class="filters" aria-label="Filters">
      <Menu label="Filter">
        <FilterForm summary={summary} />
        <TimeForm elapsed={summary.elapsed} />
      </Menu>
      {time && (
        <Chip
          name="Time"
          value={time.map(seconds).join(" – ")}
          onRemove={() => go({ time: null })}
        />
      )}
      {filters.map((filter) => (
        <Chip
          key={filterText(filter)}
          name={`${titleOf(filter.key)}${filter.excludes ? " is not" : ""}`}
          value={filter.value}
          onRemove={() => setFilters(filters.filter((other) => other !== filter))}
        />
      ))}
      {!time && !filters.length && <span class="aside">Drag over the graph to choose a time</span>}
      <span class="grow" />
      {summary.events.some(({ name }) => name !== summary.measure) && (
        <Choice
          label="Measure"
          value={place.get("event")}
          choices={[
            ["", summary.measure ?? "CPU time"],
            ...summary.events
              .filter(({ name }) => name !== summary.measure)
              .map(({ name }): [string, string] => [name, name]),
          ]}
          onChoose={(event) => go({ event })}
        />
      )}
      {MODES.map(([field, label, values, texts]) => (
        <Choice
          key={field}
          label={label}
          value={place.get(field)}
          choices={values.map((value, i) => [i ? value : "", texts[i] ?? value])}
          onChoose={(value) => go({ [field]: value, path: null })}
        />
      ))}
    </section>
  );
}
