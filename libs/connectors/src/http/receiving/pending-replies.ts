import type { ServerResponse } from 'node:http';
import { itemId, sleepUnlessAborted, steadyNow } from '#core';
import { HttpProblem, PROBLEM_TYPE, refuse, respond } from '#http';
import { outcomesOf, type Replies, type RequestState } from '../../pushing/replies';

const SWEEP_MS = 25;
/** Answers are pushed. One that was missed, while reconnecting, is found by asking this often. */
const ASK_EVERY_MS = 1000;
const STORE_WAIT_MS = 3000;
/** Each write costs the store a sync. */
const FORGOTTEN_AT_ONCE = 500;

interface Waiter {
  response: ServerResponse;
  deadlineMs: number;
  /** It stored the request, so it alone may cancel it. A repeat under the same Idempotency-Key only listens. */
  owns: boolean;
  /** The store keeps the answer for repeats. */
  kept: boolean;
}

export function sendAnswer(response: ServerResponse, id: string, answer: string): void {
  const outcomes = outcomesOf(answer);
  const failures = outcomes.filter(([, status]) => status !== 200);
  const [first] = failures;
  if (!first) {
    const replies = outcomes.map(([, , json]) => json).join(',');
    return respond(response, 200, outcomes.length === 1 ? replies : `[${replies}]`, { 'millrace-id': id });
  }
  const status = failures.some(([, code]) => code === 502) ? 502 : 422;
  // A caller whose other items went through has to learn which, and their replies.
  const items = outcomes.map(([n, code, text]) => {
    return `{"id":"${itemId(id, n)}","status":${code},${code === 200 ? `"reply":${text}` : `"error":${JSON.stringify(text)}`}}`;
  });
  const problem = new HttpProblem(status, first[2], { id }).body();
  const body = outcomes.length > 1 ? `${problem.slice(0, -1)},"items":[${items.join(',')}]}` : problem;
  respond(response, status, body, { 'content-type': PROBLEM_TYPE, 'millrace-id': id });
}

function timedOut(id: string, cancelled: boolean, failure?: string): HttpProblem {
  const detail = cancelled
    ? 'No answer came in time. The request was not sent, and never will be.'
    : failure
      ? `The request has not got through in time: ${failure}. It may have arrived, and is being retried.`
      : 'No answer came in time. The request may have been sent, or may yet be.';
  return new HttpProblem(504, detail, { id, state: cancelled ? 'cancelled' : 'unknown' });
}

/** The callers of one reply route who wait on this gateway. */
export class PendingReplies {
  private readonly waiters = new Map<string, Waiter[]>();
  /** An answer can arrive before the store has confirmed its request, so the latest are kept for a moment. */
  private recent = [new Map<string, string>(), new Map<string, string>()] as const;
  private readonly fetched: string[] = [];
  private sweeper?: NodeJS.Timeout;
  private askedMs = 0;
  private turnedMs = 0;

  constructor(private readonly replies: Replies) {}

  get size(): number {
    return this.waiters.size;
  }

  listen(): Promise<void> {
    return this.replies.listen((id, answer) => {
      if (this.waiters.has(id)) return this.answer(id, answer);
      if (steadyNow() - this.turnedMs > ASK_EVERY_MS / 4) {
        this.turnedMs = steadyNow();
        this.recent = [new Map(), this.recent[0]];
      }
      this.recent[0].set(id, answer);
    });
  }

  wait(id: string, waiter: Waiter): void {
    this.waiters.set(id, [...(this.waiters.get(id) ?? []), waiter]);
    if (!this.sweeper) {
      this.askedMs = steadyNow();
      this.sweeper = setInterval(() => this.sweep(), SWEEP_MS);
    }
    const early = this.recent[0].get(id) ?? this.recent[1].get(id);
    if (early !== undefined) this.answer(id, early);
    else if (!waiter.owns) this.ask(id);
  }

  /** Gives those who wait that long from the `shutdown` on, and then treats them as timed out. */
  async close(graceMs: number, shutdown = AbortSignal.abort()): Promise<void> {
    while (this.waiters.size > 0 && !shutdown.aborted) await sleepUnlessAborted(SWEEP_MS, shutdown);
    const grace = AbortSignal.timeout(graceMs);
    while (this.waiters.size > 0 && !grace.aborted) await sleepUnlessAborted(SWEEP_MS, grace);
    await this.giveUp(Infinity);
    this.sweep();
  }

  private answer(id: string, answer: string): void {
    for (const { response, kept } of this.waiters.get(id) ?? []) {
      sendAnswer(response, id, answer);
      if (!kept) this.fetched.push(id);
    }
    this.waiters.delete(id);
  }

  private ask(id: string): void {
    const heard = (state: RequestState | undefined) => {
      if (state?.answer !== undefined) return this.answer(id, state.answer);
      if (!state?.cancelled) return;
      for (const { response } of this.waiters.get(id) ?? []) refuse(response, timedOut(id, true));
      this.waiters.delete(id);
    };
    this.replies.read(id, AbortSignal.timeout(ASK_EVERY_MS)).then(heard, () => undefined);
  }

  private sweep(): void {
    void this.giveUp(steadyNow());
    if (this.waiters.size === 0 || this.fetched.length >= FORGOTTEN_AT_ONCE) this.forgetFetched();
    if (steadyNow() - this.askedMs >= ASK_EVERY_MS) {
      this.askedMs = steadyNow();
      this.forgetFetched();
      for (const id of this.waiters.keys()) this.ask(id);
    }
    if (this.waiters.size > 0) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }

  private forgetFetched(): void {
    if (this.fetched.length > 0) this.replies.forget(this.fetched.splice(0)).catch(() => undefined);
  }

  /** A caller that has disconnected is treated as timed out. */
  private async giveUp(nowMs: number): Promise<void> {
    const owners: [string, Waiter][] = [];
    for (const [id, waiters] of this.waiters) {
      const over = waiters.filter(({ deadlineMs, response }) => deadlineMs <= nowMs || response.destroyed);
      if (over.length === 0) continue;
      if (over.length === waiters.length) this.waiters.delete(id);
      else
        this.waiters.set(
          id,
          waiters.filter((waiter) => !over.includes(waiter)),
        );
      for (const waiter of over) {
        if (waiter.owns) owners.push([id, waiter]);
        else refuse(waiter.response, timedOut(id, false));
      }
    }
    if (owners.length === 0) return;
    const ids = owners.map(([id]) => id);
    const states = await this.replies.abandon(ids, AbortSignal.timeout(STORE_WAIT_MS)).catch(() => []);
    owners.forEach(([id, { response }], at) => {
      const { answer, cancelled = false, failure } = states[at] ?? {};
      if (answer === undefined) refuse(response, timedOut(id, cancelled, failure));
      else sendAnswer(response, id, answer);
    });
  }
}
