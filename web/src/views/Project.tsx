// The folder's results, and the means to add to them.
import { useEffect, useState } from "preact/hooks";
import { messageOf, post } from "../client";
import { fileName, seconds, size } from "../format";
import { Controls, JobOutput, useJob } from "../parts/jobs";
import { onSubmit, Problem } from "../parts/small";
import { resultLink, usePlace } from "../place";
import { type Job, type ListedResult, start } from "../protocol";
import { CollectForm, inProject } from "./CollectForm";

const PERIOD = 1000;
const STATUS_BADGES: Record<string, string> = { complete: "good", running: "live" };

/** It looks again each second for as long as anything runs. */
function useProject() {
  const [state, setState] = useState<{ results?: ListedResult[]; jobs: Job[]; error?: string }>({
    jobs: [],
  });
  const [round, setRound] = useState(0);
  const refresh = () => setRound((count) => count + 1);
  useEffect(() => {
    let timer = 0;
    let isWanted = true;
    const look = async () => {
      const { jobs } = await post("jobs", {});
      const { results } = await post("project", {});
      if (!isWanted) return;
      setState({ jobs, results });
      if (
        jobs.some((job) => job.status === null) ||
        results.some((each) => each.status === "running")
      )
        timer = window.setTimeout(refresh, PERIOD);
    };
    look().catch((error) => setState({ jobs: [], error: messageOf(error) }));
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [round]);
  return { ...state, refresh };
}

function ResultRow({ result, refresh }: { result: ListedResult; refresh: () => void }) {
  const place = usePlace();
  const { name, status, problem, start_time: date } = result;
  const isOther = place.result && fileName(place.result) !== fileName(name);
  const time = (value: number | null) => <td class="number">{value !== null && seconds(value)}</td>;
  return (
    <tr>
      <th scope="row">
        {problem ? fileName(name) : <a href={resultLink(name)}>{fileName(name)}</a>}
      </th>
      <td>{result.analysis}</td>
      <td>
        <span class={`badge ${STATUS_BADGES[status] ?? "bad"}`}>{status}</span>
      </td>
      <td>
        {date &&
          new Date(date.replace(" ", "T").replace(" UTC", "Z")).toLocaleString(undefined, {
            dateStyle: "medium",
            timeStyle: "short",
          })}
      </td>
      {time(result.elapsed_seconds)}
      {time(result.cpu_seconds)}
      <td class="number">{size(result.result_bytes)}</td>
      <td class="wide">
        <code class="cut" data-tip={problem ?? result.command}>
          {problem ?? result.command}
        </code>
      </td>
      <td>
        {status === "running" ? (
          <Controls result={name} onDone={refresh} />
        ) : (
          isOther &&
          !problem && <a href={place.link({ view: "compare", baseline: name })}>Compare</a>
        )}
      </td>
    </tr>
  );
}

function Import({ onDone }: { onDone: () => void }) {
  const { last, run, isRunning } = useJob();
  const begin = onSubmit((field) => {
    const path = field("file").replace(/^-/, "./-");
    void run(["import", ...inProject, path]).then(onDone);
  });
  return (
    <form class="card fields" onSubmit={begin}>
      <h2>Import</h2>
      <label>
        An archive or a perf.data, on the machine that Dwell runs on
        <input name="file" required spellcheck={false} placeholder="/path/to/file" />
      </label>
      <div class="inline">
        <button type="submit" disabled={isRunning}>
          Import
        </button>
      </div>
      <JobOutput job={last} />
    </form>
  );
}

const HEADINGS = [
  "Result",
  "Analysis",
  "Status",
  "Started",
  "Elapsed",
  "CPU Time",
  "Size",
  "Command",
];

export function Project() {
  const { results, jobs, error, refresh } = useProject();
  const collections = [...jobs.entries()].filter(([, job]) =>
    job.command.startsWith("dwell collect"),
  );
  const [id, job] = collections.pop() ?? [];
  return (
    <div class="page" aria-busy={!results && !error}>
      <h1>
        Project <span class="aside">{start.project === "." ? "" : start.project}</span>
      </h1>
      <Problem text={error} retry={refresh} />
      <section class="card results" aria-label="Results" tabIndex={0}>
        {results?.length === 0 ? (
          <p class="aside">There is no result in this folder yet. Collect one below.</p>
        ) : (
          <table>
            <thead>
              <tr>
                {HEADINGS.map((text, i) => (
                  <th key={text} class={i >= 4 && i <= 6 ? "number" : ""}>
                    {text}
                  </th>
                ))}
                <th>
                  <span class="unseen">Actions</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {[...(results ?? [])]
                .sort((a, b) => (b.start_time ?? "").localeCompare(a.start_time ?? ""))
                .map((result) => (
                  <ResultRow key={result.name} result={result} refresh={refresh} />
                ))}
            </tbody>
          </table>
        )}
      </section>
      <div class="cards">
        <CollectForm onStart={refresh}>
          <JobOutput job={job && { ...job, id }} />
        </CollectForm>
        <Import onDone={refresh} />
      </div>
    </div>
  );
}
