// Asks the server, or an exported page's stored answers.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Answer, type Ask, isLive, type Question } from "./protocol";
import { Store, useStore } from "./store";
import { storedAnswer } from "./stored";

const MOST_KEPT_ANSWERS = 40;
const HEAD_START = 20;

interface Pending {
  results: string[];
  since: number;
}

/** The questions about results that are on their way. */
export const waits = new Store<Pending[]>([]);
/** It changes when the answers so far may be out of date. The server then looks again too. */
const revision = new Store(Date.now());
const kept = new Map<string, unknown>();

export function forgetAnswers() {
  kept.clear();
  revision.set(revision.value + 1);
}

/** Never answered from memory. */
export async function post<A extends Ask>(ask: A, question: Question<A>): Promise<Answer<A>> {
  const body = JSON.stringify({ ask, ...question, revision: revision.value });
  const response = await fetch(`ask${location.search}`, { method: "POST", body }).catch(() => {
    throw new Error(
      "The server does not answer.\nCheck that dwell gui, and any ssh -L, still run.",
    );
  });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const keyOf = (ask: Ask, question: object) =>
  `${revision.value} ${ask} ${JSON.stringify(question)}`;

export async function request<A extends Ask>(ask: A, question: Question<A>): Promise<Answer<A>> {
  if (!isLive) return storedAnswer(ask, question);
  if (!("results" in question)) return post(ask, question);
  const key = keyOf(ask, question);
  const wait = { results: question.results as string[], since: performance.now() };
  let answer = kept.get(key) as Answer<A> | undefined;
  if (!answer) {
    waits.set([...waits.value, wait]);
    answer = await post(ask, question).finally(() =>
      waits.set(waits.value.filter((other) => other !== wait)),
    );
  }
  kept.delete(key);
  kept.set(key, answer);
  for (const oldest of kept.keys()) if (kept.size > MOST_KEPT_ANSWERS) kept.delete(oldest);
  return answer;
}

export interface Reply<A extends Ask> {
  /** While the next is on its way, these two are the last ones. */
  answer?: Answer<A>;
  question?: Question<A>;
  error?: string;
  isCurrent: boolean;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

/**
 * Has one question on its way at a time, so that quick changes do not queue at the server. A side
 * panel's question lets the view's own go first.
 */
export function useAnswer<A extends Ask>(
  ask: A,
  question: Question<A> | null,
  isAside = false,
): Reply<A> {
  useStore(revision);
  const key = question && keyOf(ask, question);
  const [reply, setReply] = useState<Omit<Reply<A>, "isCurrent"> & { key?: string }>({});
  const isAsking = useRef(false);
  useLayoutEffect(() => {
    if (!question || !key || reply.key === key || isAsking.current) return;
    isAsking.current = true;
    void new Promise((resolve) => (isAside ? setTimeout(resolve, HEAD_START) : resolve(0)))
      .then(() => request(ask, question))
      .then(
        (answer) => ({ answer, question }),
        (error) => ({ error: messageOf(error) }),
      )
      .then((outcome) => {
        isAsking.current = false;
        setReply({ ...outcome, key });
      });
  });
  if (!question) return { isCurrent: true };
  const isCurrent = reply.key === key;
  return { ...reply, error: isCurrent ? reply.error : undefined, isCurrent };
}
