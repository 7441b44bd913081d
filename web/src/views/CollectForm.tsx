// Starts a collection. Its fields are the command line's own tables of analyses and options.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { messageOf, post } from "../client";
import { Command, onSubmit } from "../parts/small";
import { type CollectOption, start } from "../protocol";
import { commandLine, splitWords } from "../shell";

const USUAL = ["app-working-dir", "duration", "target-pid", "target-system"];
/** The page sets the first itself, and the rest are only about what a terminal shows. */
const LEFT_OUT = ["user-data-dir", "quiet", "verbose", "summary", "return-app-exitcode"];

export const inProject = start.project === "." ? [] : [`--user-data-dir=${start.project}`];
const { types = [], options = [] } = start.collect ?? {};

type Values = Record<string, string>;

function optionWords({ name, value: takes, isOnByDefault }: CollectOption, values: Values) {
  const value = values[name]?.trim();
  if (!value) return [];
  if (!takes) return [`--${isOnByDefault ? "no-" : ""}${name}`];
  return (takes.includes("=") ? splitWords(value) : [value]).map((each) => `--${name}=${each}`);
}

function wordsOf(values: Values): { words?: string[]; mistake?: string } {
  try {
    const program = splitWords(values.program ?? "");
    const given = options.flatMap((option) => optionWords(option, values));
    const rest = program.length ? ["--", ...program] : [];
    return { words: ["collect", values.type ?? "", ...inProject, ...given, ...rest] };
  } catch (error) {
    return { mistake: messageOf(error) };
  }
}

interface FieldProps {
  option: CollectOption;
  value: string;
  onChange: (value: string) => void;
}

function Field({
  option: { name, value: takes, description, isOnByDefault },
  value,
  onChange,
}: FieldProps) {
  const flag = <code>{`--${isOnByDefault ? "no-" : ""}${name}`}</code>;
  if (!takes)
    return (
      <label class="check" data-tip={description}>
        <input type="checkbox" checked={!!value} onChange={() => onChange(value ? "" : "on")} />
        {flag}
      </label>
    );
  return (
    <label data-tip={description}>
      {flag}
      <input
        value={value}
        placeholder={takes}
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function CollectForm({
  onStart,
  children,
}: {
  onStart: () => void;
  children: ComponentChildren;
}) {
  const [values, setValues] = useState<Values>({ type: types[0]?.name ?? "" });
  const [failure, setFailure] = useState("");
  const set = (name: string) => (value: string) => setValues((old) => ({ ...old, [name]: value }));
  const { words, mistake } = wordsOf(values);
  const begin = onSubmit(() => {
    setFailure("");
    if (words) post("run", { words }).then(onStart, (error) => setFailure(messageOf(error)));
  });
  const fields = (isUsual: boolean) => (
    <div class="options">
      {options
        .filter(({ name }) => USUAL.includes(name) === isUsual && !LEFT_OUT.includes(name))
        .sort((a, b) => Number(!a.value) - Number(!b.value))
        .map((option) => (
          <Field
            key={option.name}
            option={option}
            value={values[option.name] ?? ""}
            onChange={set(option.name)}
          />
        ))}
    </div>
  );
  return (
    <form class="card fields" onSubmit={begin}>
      <h2>New collection</h2>
      <label>
        Analysis
        <select value={values.type} onChange={(event) => set("type")(event.currentTarget.value)}>
          {types.map(({ name, description }) => (
            <option key={name} value={name}>{`${name}: ${description}`}</option>
          ))}
        </select>
      </label>
      <label>
        Program and arguments
        <input
          value={values.program ?? ""}
          placeholder="./app input.dat"
          spellcheck={false}
          onInput={(event) => set("program")(event.currentTarget.value)}
        />
      </label>
      {fields(true)}
      <details>
        <summary>More options</summary>
        {fields(false)}
      </details>
      {words && <Command text={commandLine(words)} />}
      <div class="inline">
        <button type="submit" class="primary" disabled={!words}>
          Start
        </button>
        <span role="alert">{mistake ?? failure}</span>
      </div>
      {children}
    </form>
  );
}
