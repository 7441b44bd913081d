// Dwell's own commands, run by the server.
import { useState } from "preact/hooks";
import { messageOf, post } from "../client";
import type { Job } from "../protocol";

const LONGEST_PAUSE = 1000;

export interface Run extends Job {
  id?: number;
}

/** `run` gives the exit status. `last` follows the latest command while it runs. */
export function useJob() {
  const [last, setLast] = useState<Run | null>(null);
  const run = async (words: string[]) => {
    try {
      const { job: id } = await post("run", { words });
      for (let pause = 30; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
        const job = (await post("jobs", {})).jobs[id];
        if (job) setLast({ ...job, id });
        if (job?.status !== null) return job?.status;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    } catch (error) {
      setLast({ command: words.join(" "), status: 1, output: messageOf(error) });
      return 1;
    }
  };
  return { last, run, isRunning: last?.status === null };
}

export function JobOutput({ job }: { job: Run | null | undefined }) {
  if (!job) return null;
  const { id, status } = job;
  return (
    <div class="job">
      <div class="inline">
        <code class="cut grow" data-tip={job.command}>
          {job.command}
        </code>
        <span role="status" class={`badge ${status ? "bad" : status === null ? "live" : "good"}`}>
          {status === null ? "running" : status ? `exit status ${status}` : "done"}
        </span>
        {status === null && id !== undefined && (
          <button type="button" onClick={() => post("end", { job: id })}>
            Cancel
          </button>
        )}
      </div>
      {job.output && (
        <div class="output" tabIndex={0}>
          <pre>{job.output}</pre>
        </div>
      )}
    </div>
  );
}

/** For a collection that is running. */
export function Controls({ result, onDone }: { result: string; onDone: () => void }) {
  const { last, run } = useJob();
  const send = (command: string) =>
    run(["command", command, `--result-dir=${result}`]).then(onDone);
  return (
    <span class="controls">
      {["Pause", "Resume", "Mark", "Stop"].map((text) => (
        <button type="button" key={text} onClick={() => send(text.toLowerCase())}>
          {text}
        </button>
      ))}
      <span role="status" class="aside">
        {last?.output.replace(`dwell: ${result}: `, "")}
      </span>
    </span>
  );
}
