// All that says what the page shows is in the address, after the "#".
import { type Filter, type FunctionName, type Scope, start } from "./protocol";
import { Store, useStore } from "./store";

export type Span = [begin: number, end: number];
type Changes = Record<string, string | string[] | null | undefined>;

export const STACK_MODES = ["all", "user-plus-one", "user-only"];
export const LOOP_MODES = ["function-only", "loop-and-function", "loop-only"];
/** These belong to one view, and are dropped on leaving it. */
const OF_ONE_VIEW = ["group", "sort", "search", "path", "columns", "inverted"];

export const filterText = ({ key, value, excludes }: Filter) =>
  `${key}${excludes ? "!=" : "="}${value}`;

export const spanText = (span: Span | null) =>
  span?.map((time) => Number(time.toFixed(6))).join(":");

export class Place {
  private fields: URLSearchParams;

  constructor(hash: string) {
    this.fields = new URLSearchParams(hash.slice(1));
  }

  get(name: string) {
    return this.fields.get(name) ?? "";
  }

  all(name: string) {
    return this.fields.getAll(name);
  }

  span(name: string): Span | null {
    const [begin = 0, end = 0] = this.get(name).split(":").map(Number);
    return begin >= 0 && end > begin && Number.isFinite(end) ? [begin, end] : null;
  }

  get result() {
    return this.get("result") || start.results[start.results.length - 1] || "";
  }

  get baseline() {
    return this.get("baseline") || (start.results.length > 1 && start.results[0]) || "";
  }

  get view() {
    return this.get("view") || (!this.result ? "project" : this.baseline ? "compare" : "summary");
  }

  get function(): FunctionName | null {
    const label = this.get("function");
    return label ? { label, module: this.get("module") } : null;
  }

  get sorting() {
    return {
      title: this.get("sort").replace(/^-/, ""),
      descending: this.get("sort").startsWith("-"),
    };
  }

  get filters(): Filter[] {
    return this.all("filter").flatMap((text) => {
      const [, key, sign, value = ""] = /^([^=!]+)(!?=)(.*)$/s.exec(text) ?? [];
      return key ? [{ key, value, excludes: sign === "!=" }] : [];
    });
  }

  get scope(): Scope {
    const [begin, end] = this.span("time") ?? [];
    return {
      filters: this.filters,
      begin,
      end,
      event: this.get("event") || undefined,
      foldsInlined: this.get("inline-mode") === "off",
      stackMode: Math.max(STACK_MODES.indexOf(this.get("call-stack-mode")), 0),
      loopMode: Math.max(LOOP_MODES.indexOf(this.get("loop-mode")), 0),
    };
  }

  /** The start of any question about the result. */
  get about() {
    return { results: [this.result], scope: this.scope };
  }

  /** A timeline shows all times. */
  get aboutAllTimes() {
    return { results: [this.result], scope: { ...this.scope, begin: undefined, end: undefined } };
  }

  link(changes: Changes) {
    const fields = new URLSearchParams(this.fields);
    if (changes.view && changes.view !== this.view)
      for (const name of OF_ONE_VIEW) fields.delete(name);
    for (const [name, values] of Object.entries(changes)) {
      fields.delete(name);
      for (const value of [values].flat()) if (value) fields.append(name, value);
    }
    return `#${fields}`;
  }
}

export const NO_SCOPE = new Place("#").scope;
const current = new Store(new Place(location.hash));
const readAddress = () => current.set(new Place(location.hash));
addEventListener("hashchange", readAddress);

export const usePlace = () => useStore(current);

/** A step that the browser's Back undoes. */
export function go(changes: Changes) {
  location.hash = current.value.link(changes);
  readAddress();
}

let pendingWrite = 0;

/** A step too small for the history. Browsers limit how often the address may change. */
export function adjust(changes: Changes) {
  const link = current.value.link(changes);
  const place = new Place(link);
  current.set(place);
  clearTimeout(pendingWrite);
  pendingWrite = window.setTimeout(() => {
    if (current.value === place) history.replaceState(null, "", link);
  }, 100);
}

export const naming = (name: FunctionName | null | undefined) => ({
  function: name?.label,
  module: name?.module,
});

export function setFilters(filters: Filter[]) {
  go({ filter: [...new Set(filters.map(filterText))], path: null });
}

export const addFilters = (...more: Filter[]) => setFilters([...current.value.filters, ...more]);

export const resultLink = (result: string, view = "summary") =>
  new Place("#").link({ result, view });
