import type { Value } from '#core';
import type { Bindings } from './expression';
import { MAX_RUNNING_MS, tooSlow } from './limits';
import type { Found } from './operators';
import type { Node } from './tree';

/** The state of one evaluation of a compiled expression. Evaluation is synchronous, so one object serves them all. */
export interface Run {
  input: Value;
  bindings: Bindings;
  steps: number;
  deadlineMs: number;
}

export type Compiled = (context: Found, run: Run) => Found;

/** `whole` says that the context is the expression's input, which counts as one value even if it is a list. */
export type Compile = (node: Node, whole: boolean) => Compiled;

/** Thrown, while compiling or while running, to leave the work to JSONata. */
export const UNSUPPORTED = new Error('left to JSONata');

const STEPS_PER_CHECK = 256;

/** Every loop calls this. Short runs never read the clock. */
export function countStep(run: Run): void {
  if (++run.steps % STEPS_PER_CHECK !== 0) return;
  if (run.steps === STEPS_PER_CHECK) run.deadlineMs = performance.now() + MAX_RUNNING_MS;
  else if (performance.now() > run.deadlineMs) throw tooSlow();
}
