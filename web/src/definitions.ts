// What each column and figure means, by its title in the reports.
import type { Column } from "./protocol";

const SELF = "CPU time in this code itself, without what it calls, summed over threads.";
const TOTAL = "CPU time in this code and in all that it calls. Recursion counts once.";
const SHARE = "The row's part of all the CPU time that passes the filters.";
const EFFECTIVE = "CPU time in the program's own work.";
const LINE = "The line that the compiler gives for the code.";
const SPIN = "CPU time spent waiting with the CPU kept busy.";
const OVERHEAD = "CPU time in a threading runtime, other than waiting.";

const DEFINITIONS: Record<string, string> = {
  Function: "Inlined functions have rows of their own, unless they are folded into their callers.",
  "Function (Full)": "The name with its parameters and template arguments.",
  "Function (Mangled)": "The name as the linker has it.",
  "Other Names": "Functions that the linker merged with this one, and its aliases.",
  Callers: "Who called the function, with the part of its time that each caller accounts for.",
  Callees: "What the function called, with the time in each call and below it.",
  "Start Address": "Where the function starts, as objdump shows it.",
  Address: "The instruction's address, as objdump shows it.",
  Module: "The program or library that holds the code.",
  "Module Path": "Where the program or library was during the run.",
  "Source File": "The file that the code was compiled from.",
  "Source File Path": "Where that file was during the build.",
  "Source Line": LINE,
  Line: LINE,
  Source:
    "The source text, shown only if it is what was compiled or is in a folder that you named.",
  Assembly:
    "The machine code that is stored in the result. A bracket marks a backward jump, as a loop has.",
  Thread: "The thread's name, and its ID.",
  TID: "The kernel's ID of the thread.",
  Process: "The name of the program that the process ran.",
  PID: "The kernel's ID of the process.",
  "CPU Time": SELF,
  "Self Time": SELF,
  "CPU Time:Self": SELF,
  "Total Time": TOTAL,
  "Inclusive Time": TOTAL,
  Share: SHARE,
  "% of CPU Time(%)": SHARE,
  "Effective Time": EFFECTIVE,
  "CPU Time:Effective Time": EFFECTIVE,
  "Spin Time": SPIN,
  "CPU Time:Spin Time": SPIN,
  "Overhead Time": OVERHEAD,
  "CPU Time:Overhead Time": OVERHEAD,
  "+/-": "How far sampling alone may have moved the CPU time, with 95% confidence.",
  "95% Low": "The least that the true time is, with 95% confidence.",
  "95% High": "The most that the true time is, with 95% confidence.",
  Vectorization: "Whether most of the loop's arithmetic time is in vector instructions.",
  "Vector Width": "The bits in the vectors that take most of the loop's time.",
  "Vector Share": "The part of the loop's arithmetic time that is in vector instructions.",
  "Loop Depth": "1 for the outermost loop of a function's machine code.",
  Known: "What the files that were found can tell about the module's code.",
  "Build ID": "What tells this build of the module from any other.",
  "Binary Used": "The file that the code and symbols were read from.",
  "Debug File Used": "The file that the debug information was read from.",
  "Places Tried": "Where better files were looked for, and what was there.",
  Before: "CPU time in the baseline.",
  After: "CPU time in this result.",
  Change: "This result's CPU time, less the baseline's.",
  "Change and Noise": "The bar is the change. The whisker is what sampling alone could explain.",
  Noise: "The largest change that sampling alone explains, with 95% confidence.",
  Significant: "Whether the change is larger than the noise.",
  "Elapsed Time": "Time on the clock.",
  "Paused Time": "Elapsed time during which no samples were taken.",
  "Total Thread Count": "All the threads that there ever were in the run.",
  "Whole Stacks": "The samples whose callers are known back to the start of their thread.",
  "Samples with Names": "The samples whose function has a name.",
  "Lost Samples": "Samples that the kernel dropped. Their time is under [lost].",
};

const UNITS: Partial<Record<Column["kind"], string>> = {
  time: " In seconds.",
  percent: " In percent.",
};

export const definitionOf = (title: string): string | undefined =>
  Object.hasOwn(DEFINITIONS, title) ? DEFINITIONS[title] : undefined;

export const describeColumn = ({ title, kind }: Column) =>
  `${definitionOf(title) ?? `${title}.`}${UNITS[kind] ?? ""}`;

/** VTune's headings, without what a script needs and a reader does not. */
export const headingOf = (title: string) =>
  title
    .replace("% of CPU Time(%)", "Share")
    .replace("+/-", "±")
    .replace(/^(CPU Time|Hardware Event Count):/, "")
    .replace(/ ?\(%\)$/, "");
