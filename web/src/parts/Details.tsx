// The chosen function: its full name, its figures, and the stack that most of its time comes by.
import { busiestPath, linkBranches, originOf } from "../branches";
import { useAnswer } from "../client";
import { amount, fileName, percent, percentOf } from "../format";
import { shortName } from "../names";
import { addFilters, naming, usePlace } from "../place";
import { type FunctionFacts, type FunctionName, isLive } from "../protocol";
import { useSubject } from "../subject";
import { Name } from "./small";

const MOST_CALLERS = 60;

function Figures({ facts }: { facts: FunctionFacts }) {
  const withShare = (time: number) => `${amount(time)} · ${percent(percentOf(time, facts.total))}`;
  return (
    <dl class="pairs">
      <dt>Self</dt>
      <dd>{withShare(facts.self)}</dd>
      {facts.self > 0 && (
        <>
          <dt>95% range</dt>
          <dd>{`${amount(facts.low)} – ${amount(facts.high)}`}</dd>
        </>
      )}
      <dt>Total</dt>
      <dd>{withShare(facts.time)}</dd>
      <dt>Module</dt>
      <dd data-tip={facts.modulePath}>{fileName(facts.modulePath)}</dd>
      {facts.path && (
        <>
          <dt>Source</dt>
          <dd
            data-tip={facts.path}
          >{`${fileName(facts.path)}${facts.line ? `:${facts.line}` : ""}`}</dd>
        </>
      )}
      {facts.otherNames && (
        <>
          <dt>Also named</dt>
          <dd>{facts.otherNames}</dd>
        </>
      )}
    </dl>
  );
}

/** The callers that most of the function's time comes by, from the nearest. */
function useHeaviestStack(name: FunctionName | undefined) {
  const { about } = usePlace();
  const chain = { toCallers: true, leastOpened: 0, mostChildren: 1, mostBranches: MOST_CALLERS };
  const { answer } = useAnswer("tree", name ? { ...about, function: name, ...chain } : null, true);
  const root = answer && linkBranches(answer);
  return (root ? busiestPath(root) : []).flatMap(({ function: caller, time }) =>
    caller && root ? [{ caller, share: percentOf(time, root.time) }] : [],
  );
}

/** Time in a library is mended in the program's own code. */
export function useOwnCaller(name: FunctionName | undefined) {
  const own = useHeaviestStack(name).find(({ caller }) => originOf(caller) === "program");
  return own && own.share >= 50 ? own.caller : undefined;
}

function HeaviestStack({ name }: { name: FunctionName }) {
  const place = usePlace();
  const callers = useHeaviestStack(name);
  if (!callers.length) return null;
  return (
    <>
      <h3>Mostly called through</h3>
      <ol class="stack">
        {callers.map(({ caller, share }, depth) => (
          <li key={depth} class={originOf(caller)}>
            <a href={place.link(naming(caller))}>
              <Name text={caller.label} />
            </a>
            <span class="aside">{percent(share)}</span>
          </li>
        ))}
      </ol>
    </>
  );
}

export function Details() {
  const place = usePlace();
  const { name, isBusy } = useSubject();
  const reply = useAnswer("function", name && { ...place.about, function: name }, true);
  const filterButton = (text: string, key: string, value: string, excludes = false) => (
    <button
      type="button"
      data-tip={`${excludes ? "Leave out" : "Keep only"} the samples in ${shortName(value)} itself`}
      onClick={() => addFilters({ key, value, excludes })}
    >
      {text}
    </button>
  );
  const isOfName = reply.question?.function.label === name?.label;
  const fullName = (isOfName && reply.answer?.fullName) || name?.label;
  return (
    <aside class="details" aria-label="The chosen function" aria-busy={isBusy || !reply.isCurrent}>
      {name && (
        <>
          <h2>{shortName(name.label)}</h2>
          {fullName !== shortName(name.label) && (
            <code class="full-name" tabIndex={0}>
              {fullName}
            </code>
          )}
          {reply.answer && <Figures facts={reply.answer} />}
          <div class="actions">
            <a class="button" href={place.link({ view: "source", ...naming(name) })}>
              Source
            </a>
            <a class="button" href={place.link({ view: "callers", ...naming(name) })}>
              Callers
            </a>
            {isLive && filterButton("Hide", "function", name.label, true)}
            {isLive && filterButton("Only", "function", name.label)}
          </div>
          <HeaviestStack name={name} />
        </>
      )}
    </aside>
  );
}
