// What each column and figure means, by its title in the reports.
import { sentence } from "./format";
import { measure } from "./measure";
import type { Column } from "./protocol";

const SELF = "CPU time in this code itself, without what it calls, summed over threads.";
const TOTAL = "CPU time in this code and in all that it calls. Recursion counts once.";
const SHARE = "The row's part of all the CPU time that passes the filters.";
const EFFECTIVE = "CPU time in the program's own work.";
const LINE = "The line that the compiler gives for the code.";
const EVENT = "How often the event happened here, estimated from its samples.";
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
  Breakdown: "The row's parts side by side. The legend is below the table.",
  Scale: "The column before, as a bar.",

  "Sync Object": "The lock, condition or barrier, by its name or by where it was made.",
  Holder: "The program's function that released the lock, or woke the waiter.",
  "Holder Thread": "The thread that released the lock, or woke the waiter.",
  "Function Stack": "The calls that led to the wait, from the innermost.",
  "Holder Stack": "The calls that led to the release or the wake-up, from the innermost.",
  "Wait Type": "The kind of object or call that was waited for.",
  "Wait Time": "Time from the start of each wait to its end, summed over threads.",
  "Wait Count": "How many waits there were.",
  State: "What the thread on the critical path was doing.",
  "Critical Time": "Elapsed time on the chain of wake-ups that decided when the run ended.",
  Lifetime: "From the thread's start to its end. Its states add up to this.",
  Running: "On a CPU, and not spinning.",
  Spinning: SPIN,
  Preempted: "Ready to run, with no CPU to run on.",
  Lock: "Blocked on a mutex or another lock.",
  Condition: "Blocked on a condition variable, a semaphore or a futex.",
  Barrier: "Blocked at a barrier, or idle between parallel regions.",
  Join: "Blocked until a thread or process ended.",
  "I/O": "Blocked in a call for input or output.",
  Sleep: "Asleep by its own choice.",
  Other: "Blocked, for a reason that was not seen.",
  Paused: "While the collection was paused.",
  "Busy Threads": "How many threads did useful work at once.",
  Utilization: "Poor is up to half of the CPUs at work, Ok up to 85%, and Ideal up to all.",
  "Idle CPU Time": "This code's part of the time of the CPUs that were idle while it ran.",
  "Serial Time": "Its time while no other thread was at work.",
  Region: "An OpenMP parallel region, by the function that holds it.",
  Instances: "How many times the region ran.",
  Imbalance: "Time lost because some threads or ranks had more work than others.",
  "Potential Gain": "The elapsed time that even shares of the work would save.",
  "Lock Time": "Time at the region's locks and critical sections, summed over threads.",
  Threads: "How many threads took part.",
  Task: "The innermost task that the program marked.",
  Type: "Whether the program marked it as a task or as an event.",
  "Task Time": "Elapsed time from each task's begin to its end, summed.",
  "Task Count": "How many times it was marked.",
  "Mean Time": "The elapsed time of one, on average.",
  "Longest Time": "The elapsed time of the longest one.",
  "Frame Domain": "The name that the program gave to this series of frames.",
  "Frame Type": "Slow, good or fast, by the frame rate.",
  "Frame Time": "Elapsed time in these frames.",
  "Frame Count": "How many frames there were.",
  Counter: "The name that the program gave to the counter.",

  Rank: "The process's rank in the MPI job.",
  Host: "The machine that it ran on.",
  "MPI Function": "The call into the MPI library.",
  "MPI Time": "CPU time with an MPI library on the stack.",
  "MPI Busy Wait Time": "The part of the MPI time that is spent waiting for other ranks.",
  "Work Time": "CPU time outside MPI and threading runtimes.",
  "Threading Time": "Spin and overhead outside MPI, as at OpenMP barriers.",
  "Unsampled Time": "CPU time without a stack, which counts as neither work nor MPI.",
  "Thread Imbalance": "How far the rank's busiest thread is above the mean of its threads.",
  Minimum: "The least CPU time that any rank has here.",
  Mean: "The mean CPU time over the ranks.",
  Maximum: "The most CPU time that any rank has here.",
  "Slowest Rank": "The rank that has the maximum.",
  "Imbalance(%)": "The maximum less the mean, as a part of the maximum.",
  "Start Time": "When the rank started, from the start of the job.",
  End: "How the rank ended.",

  Clockticks: "The cycles in which the core was running this code.",
  "Instructions Retired": "The instructions that were completed.",
  "CPI Rate": "Cycles for each instruction. Lower is better.",
  IPC: "Instructions for each cycle. Higher is better.",
  "Core Type": "The kind of core, on a processor that has several.",
  Retiring: "Pipeline slots that did useful work.",
  "Light Operations": "Useful slots of instructions that are one operation.",
  "Heavy Operations": "Useful slots of instructions that need several operations, or microcode.",
  "Front-End Bound": "Slots left empty because instructions were not fetched and decoded in time.",
  "Front-End Latency": "Slots of cycles in which the front end delivered nothing.",
  "Front-End Bandwidth": "Slots of cycles in which the front end delivered too little.",
  "Bad Speculation": "Slots spent on work that was thrown away, and on recovering.",
  "Branch Mispredict": "Slots lost to branches that were predicted wrongly.",
  "Machine Clears": "Slots lost to flushes of the whole pipeline.",
  "Back-End Bound": "Slots left empty because earlier operations still waited for data or units.",
  "Memory Bound": "Slots lost to waiting for caches and memory.",
  "Core Bound": "Slots lost to busy execution units, and to chains of dependent operations.",
  "SMT Contention": "Slots that went to the core's other hardware thread.",
  "Decoded Cache Coverage": "The operations that came from the cache of decoded instructions.",
  Flagged: "The figures that are high enough to be worth a look.",
  "Too Few Samples": "The figures that rest on too few samples to be trusted.",
  "Data Object": "A global variable, or the place that allocated a heap block.",
  "Object Size": "The object's size in bytes.",
  "Object Module": "The program or library that holds the object.",
  Accesses: "Loads and stores, estimated from the samples.",
  Loads: "Reads of memory, estimated from the samples.",
  Stores: "Writes to memory, estimated from the samples.",
  Contested: "Accesses to a line that another core had modified.",
  "Mean Latency": "The cycles that a load took, on average.",
  "Total Latency": "The cycles that all the loads took.",
  "Latency Share": "The row's part of the cycles that all loads took.",
  Level: "The cache or memory that had the data.",
  "Cache Line": "The address of the line.",
  Sharing: "True if threads use the same bytes of the line, and false if only the same line.",
  Offsets: "The places in the line that were used.",
  Samples: "How many samples the row rests on.",
  Socket: "The processor package whose memory controllers were read.",
};

const PATTERNS: [RegExp, string][] = [
  [/^Hardware Event Sample Count:/, "How many samples of the event the row has."],
  [/^Hardware Event Count:/, EVENT],
  [/^Effective Time:/, "Effective time while the use of the CPUs was of this class."],
  [/ MPKI$/, "Misses for each thousand instructions."],
  [/ Miss Rate$/, "The part of the tries that missed."],
  [/ Misses$/, "Accesses that did not find their data there, estimated from the samples."],
  [/ Stall Cycles$/, "The part of the cycles in which that part of the core held up the rest."],
  [/ GB\/s$/, "What the memory controllers moved, in gigabytes a second."],
  [/^Bin \w+ Time$/, "The edge of this stretch, from the start of the run."],
  [/^(Last|Least|Greatest) Value$/, "Of the values that the program set in the chosen time."],
  [/^Operations \w+ per Instruction$/, "The core's own operations, for each instruction."],
];

export function definitionOf(title: string) {
  const text = Object.hasOwn(DEFINITIONS, title)
    ? DEFINITIONS[title]
    : PATTERNS.find(([pattern]) => pattern.test(title))?.[1];
  return text && sentence(text.replaceAll("CPU time", () => measure.name));
}

export function describeColumn({ title, kind }: Column) {
  const isEvent = kind === "number" && /^[a-z]|_|-[a-z]/.test(title);
  const isTime = kind === "time" || (kind === "amount" && measure.isTime);
  const unit = isTime
    ? " In seconds."
    : kind === "amount"
      ? " In events."
      : kind === "percent"
        ? " In percent."
        : "";
  return `${definitionOf(title) ?? (isEvent ? EVENT : `${title}.`)}${unit}`;
}

/** VTune's headings, without what a script needs and a reader does not. */
export function headingOf(title: string) {
  const heading = title
    .replace("% of CPU Time(%)", "Share")
    .replace("+/-", "±")
    .replace(/^(CPU Time|Hardware Event Count):/, "")
    .replace(/ ?\(%\)$/, "");
  return measure.isTime
    ? heading
    : heading.replace("CPU Time", () => measure.name).replace(/^(Self|Total) Time$/, "$1");
}
