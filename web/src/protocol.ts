// The page's questions, and the answers that src/viewer and src/server give. Times are in seconds.

export type Cell = string | number | null;
/** An amount is of what the samples measure. */
export type Kind =
  "blank" | "unknown" | "text" | "time" | "amount" | "percent" | "address" | "number";

export interface Filter {
  key: string;
  value: string;
  excludes?: boolean;
}

/** Which samples and frames a question is about, as in struct view_options. */
export interface Scope {
  filters: Filter[];
  begin?: number;
  end?: number;
  /** To measure by, in place of the result's own measure. */
  event?: string;
  foldsInlined: boolean;
  stackMode: number;
  loopMode: number;
}

export interface FunctionName {
  label: string;
  module: string;
}

export interface Column {
  title: string;
  kind: Kind;
  key?: string;
  namesRow?: boolean;
  hasBar?: boolean;
  isProse?: boolean;
}

export interface Table {
  columns: Column[];
  /** The titles of the columns that come only on request. */
  details: string[];
  rows: Cell[][];
  /** The cells that rest on too few samples. */
  rough: [row: number, title: string][];
  rowCount: number;
  canSort: boolean;
  total: number;
  notes: string[];
  warnings: string[];
}

export interface Metric {
  level: number;
  title: string;
  kind: Kind;
  value: Cell;
  /** It rests on too few samples. */
  isRough: boolean;
}

export interface Remark {
  what: string;
  cause: string;
  remedy: string | null;
  isAboutNames?: boolean;
}

export interface Report {
  name: string;
  description: string;
  canGroup: boolean;
  takesWaitKeys: boolean;
}

export interface Key {
  name: string;
  title: string;
  isOfThread: boolean;
  isOfWait: boolean;
}

export interface Summary {
  status: "complete" | "running" | "interrupted";
  analysis: string;
  command: string;
  elapsed: number;
  /** 0 if it is not known. */
  cpus: number;
  /** An event; null for CPU time. */
  measure: string | null;
  events: { name: string; isClock: boolean }[];
  metrics: Metric[];
  hotspots: Table;
  findings: { text: string; details: string | null }[];
  shortfalls: Remark[];
  reports: Report[];
  keys: Key[];
}

export interface TreeFunction extends FunctionName {
  id: number;
  origin: "program" | "system" | "kernel" | "unknown";
}

export interface Tree {
  functions: TreeFunction[];
  /** What the question's path went through. */
  path: TreeFunction[];
  /** A parent comes first; -1 is none. The last two are for a comparison. */
  branches: [
    parent: number,
    functionIndex: number,
    isOpen: number,
    time: number,
    self: number,
    before?: number,
    noise?: number,
  ][];
  total: number;
}

export interface FunctionFacts {
  fullName: string;
  otherNames: string;
  modulePath: string;
  path: string | null;
  line: number;
  self: number;
  low: number;
  high: number;
  time: number;
  total: number;
}

/** Brief ones come joined. Those with several names have none. */
export type Stretch = [begin: number, end: number, count: number, name: string | null];

export interface Lane {
  name: Cell;
  time: number;
  /** For each of enum layer, with those before it: a letter a bin, from "a" to "y". */
  levels: string[];
  tasks: Stretch[];
}

export interface Track {
  name: string;
  spans?: Stretch[];
  values?: (number | null)[];
}

export interface Wait {
  lane: number;
  begin: number;
  end: number;
  isLock: boolean;
  object: string | null;
  function: string | null;
  holder: string | null;
  waker: string | null;
  wakerLane?: number;
  /** When the waker made its call. */
  called?: number;
}

export interface Timeline {
  start: number;
  width: number;
  bins: number;
  /** CPUs in use, by activity and bin. */
  loads: number[][];
  marks: number[];
  lanes?: Lane[];
  tracks?: Track[];
  /** The longest first. */
  waits?: Wait[];
  firstLane?: number;
  laneCount?: number;
  /** The CPUs that fill a lane. */
  fullLoad?: number;
}

export interface ListedResult {
  name: string;
  analysis: string | null;
  status: string;
  start_time: string | null;
  elapsed_seconds: number | null;
  cpu_seconds: number | null;
  result_bytes: number;
  command: string | null;
  problem: string | null;
}

export interface Job {
  command: string;
  /** Null while it runs. */
  status: number | null;
  output: string;
}

interface About {
  results: string[];
  scope: Scope;
}

export interface TableQuestion extends About {
  report: string;
  keys?: string[];
  function?: FunctionName;
  details?: string[];
  allDetails?: boolean;
  sort?: string;
  descending?: boolean;
  search?: string;
  limit?: number;
}

/** As in struct branch_request. */
export interface TreeQuestion extends About {
  toCallers?: boolean;
  function?: FunctionName;
  ofSelfTime?: boolean;
  path?: number[];
  leastShown?: number;
  leastOpened?: number;
  mostChildren?: number;
  mostBranches?: number;
}

export interface TimelineQuestion extends About {
  bins: number;
  from?: number;
  to?: number;
  key?: string;
  byTime?: boolean;
  firstLane?: number;
  mostLanes?: number;
}

export interface Exchanges {
  summary: [About, Summary];
  table: [TableQuestion, Table];
  tree: [TreeQuestion, Tree];
  function: [About & { function: FunctionName }, FunctionFacts];
  matches: [About & { search: string }, { time: number; total: number }];
  timeline: [TimelineQuestion, Timeline];
  /** The elapsed time with 0, 1, 2, ... threads at work. */
  utilisation: [About, { levels: [time: number, verdict: string][]; step: number }];

  progress: [{ results: string[] }, { percent: number }];
  close: [{ results: string[] }, object];
  project: [object, { results: ListedResult[] }];
  run: [{ words: string[] }, { job: number }];
  end: [{ job: number }, object];
  jobs: [object, { jobs: Job[] }];
}

export type Ask = keyof Exchanges;
export type Question<A extends Ask> = Exchanges[A][0];
export type Answer<A extends Ask> = Exchanges[A][1];

export interface CollectOption {
  name: string;
  /** What it takes; null for a switch. */
  value: string | null;
  description: string;
  isOnByDefault: boolean;
}

export interface Start {
  /** The result to open, after the one to compare it with. */
  results: string[];
  /** From dwell gui. */
  project?: string;
  collect?: { types: { name: string; description: string }[]; options: CollectOption[] };
  /** From dwell export html. */
  questions?: Record<string, unknown>[];
  /** A list of them, in gzip and then in hexadecimal. */
  answers?: string;
  filters?: string[];
}

export const start: Start = JSON.parse(document.getElementById("start")?.textContent ?? "");
/** Whether a server is there to ask. */
export const isLive = !start.questions;
