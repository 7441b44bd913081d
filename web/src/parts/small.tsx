// The small parts that every view uses.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { forgetAnswers } from "../client";
import { clamp, sentence } from "../format";
import { splitName } from "../names";
import { adjust, usePlace } from "../place";
import { isLive } from "../protocol";

export function Name({ text }: { text: string }) {
  const [scope, base] = splitName(text);
  return (
    <span class="name" data-tip={text}>
      {scope && <span class="scope">{scope}</span>}
      <span class="base">{base}</span>
    </span>
  );
}

export function Bar({ percent }: { percent: number }) {
  return (
    <span class="bar">
      <span style={{ width: `${clamp(percent, 0, 100)}%` }} />
    </span>
  );
}

export function Icon({ path }: { path: string }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

export function Problem({
  text,
  retry = forgetAnswers,
}: {
  text: string | undefined;
  retry?: () => void;
}) {
  if (!text) return null;
  // A message that starts with a name keeps its letter case.
  const [what = "", ...advice] = text.split("\n");
  return (
    <div class="problem" role="alert">
      <strong>
        {/^(cannot|cancelled|the|there|this|that|no|only|a)\b[ .]/.test(what)
          ? sentence(what)
          : what}
      </strong>
      {advice.length > 0 && <p>{advice.join("\n")}</p>}
      {isLive && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Warnings({ texts }: { texts: string[] | undefined }) {
  return [...new Set(texts)].map((text) => (
    <p class="warning" key={text}>
      {text}
    </p>
  ));
}

export function Toolbar({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="toolbar">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  choices: [value: string, text: string][];
  onChoose: (value: string) => void;
}

export function Choice({ label, value, choices, onChoose }: ChoiceProps) {
  return (
    <label class="choice">
      <span>{label}</span>
      <select value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
        {choices.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Search({ label }: { label: string }) {
  return (
    <input
      type="search"
      class="search"
      aria-label={label}
      placeholder={`${label}  ( / )`}
      value={usePlace().get("search")}
      onInput={(event) => adjust({ search: event.currentTarget.value })}
    />
  );
}

/** Its contents exist only while it is open. */
export function Menu({ label, children }: { label: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  const menu = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isOpen) return undefined;
    const listening = new AbortController();
    const close = (event: Event) => {
      const isInside = menu.current?.contains(event.target as Node);
      const isDone = event.type === "submit" || (event as KeyboardEvent).key === "Escape";
      if (isInside && !isDone) return;
      if (isInside) menu.current?.querySelector("button")?.focus();
      setOpen(false);
    };
    for (const type of ["pointerdown", "focusin", "keydown", "submit"])
      addEventListener(type, close, { signal: listening.signal });
    return () => listening.abort();
  }, [isOpen]);
  return (
    <div class="menu" ref={menu}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {label}
        <Icon path="M4.5 6.5 8 10l3.5-3.5" />
      </button>
      {isOpen && <div class="popup">{children}</div>}
    </div>
  );
}

export function Legend({
  entries,
  children,
}: {
  entries: [colour: string, text: string][];
  children?: ComponentChildren;
}) {
  return (
    <ul class="legend">
      {entries.map(([colour, text]) => (
        <li key={text}>
          <span style={{ background: `var(--${colour})` }} />
          {text}
        </li>
      ))}
      {children}
    </ul>
  );
}

export function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState("");
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <div class="command">
      <code>{text}</code>
      <button type="button" class="quiet" onClick={copy}>
        {copied === text ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

/** Calls it with the form's fields by name. */
export const onSubmit = (use: (field: (name: string) => string) => void) => (event: Event) => {
  event.preventDefault();
  const fields = new FormData(event.currentTarget as HTMLFormElement);
  use((name) => `${fields.get(name) ?? ""}`.trim());
};
