import { errorText, UnavailableError, type Eventually, type Item, type Stage } from '#core';
import type { Bindings, Evaluate } from '#expressions';
import type { Fault } from './mapper';

/** What the steps for one item share. */
export interface Draft {
  readonly item: Item;
  readonly bindings: Bindings;
}

/** One rule. It is in two parts so that a result that is ready at once needs neither a promise nor a closure. */
export interface Step<State extends Draft, Result = unknown> {
  stage: Stage;
  /** Names the rule in a fault. */
  setting: string;
  find(state: State): Eventually<Result>;
  /** False ends the steps without a fault. */
  take(state: State, result: Result): unknown;
}

/** A step that evaluates an expression over the item. */
export function expressionStep<State extends Draft, Result>(
  stage: Stage,
  setting: string,
  evaluate: Evaluate<Result>,
  take: Step<State, Result>['take'],
): Step<State> {
  return { stage, setting, find: ({ item, bindings }) => evaluate(item.fields ?? item.value, bindings), take };
}

export function faultOf(item: Item, stage: Stage, cause: string): Fault {
  return { stage, error: item.line === undefined ? cause : `line ${item.line}: ${cause}` };
}

/** True once every step is done, false if one ended them, or the fault of the one that failed. */
export function runSteps<State extends Draft>(
  steps: readonly Step<State>[],
  state: State,
  from = 0,
): Eventually<boolean | Fault> {
  for (let at = from; at < steps.length; at++) {
    const step = steps[at] as Step<State>;
    try {
      const result = step.find(state);
      if (result instanceof Promise) return resume(steps, state, at, result);
      if (step.take(state, result) === false) return false;
    } catch (error) {
      return failure(step, state, error);
    }
  }
  return true;
}

async function resume<State extends Draft>(
  steps: readonly Step<State>[],
  state: State,
  at: number,
  pending: Promise<unknown>,
): Promise<boolean | Fault> {
  const step = steps[at] as Step<State>;
  try {
    if (step.take(state, await pending) === false) return false;
  } catch (error) {
    return failure(step, state, error);
  }
  return runSteps(steps, state, at + 1);
}

function failure<State extends Draft>({ stage, setting }: Step<State>, { item }: State, error: unknown): Fault {
  if (error instanceof UnavailableError) throw error;
  return faultOf(item, stage, `${setting}: ${errorText(error)}`);
}
