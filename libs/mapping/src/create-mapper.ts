import type { Route } from '#config';
import { errorText, pauseIfDue, UsageError, type Eventually, type Item, type ItemScope } from '#core';
import { nameTables } from '#formats';
import { destinationSteps, type OutputDraft } from './destination-steps';
import { createExpand } from './expand';
import { isLarge, LargeOutputs } from './large-outputs';
import type { Fault, Mapper, Output, Prepared } from './mapper';
import { neededFields } from './needed-fields';
import { headerUseOf } from './records/header-use';
import { routeSteps, type Preparation } from './route-steps';
import { faultOf, runSteps, type Step } from './steps';

/** One object serves all the steps of an item, since destinations take their turns. */
interface State extends Preparation, OutputDraft {
  readonly only: readonly string[] | undefined;
  large?: LargeOutputs;
}

/** Any use of `$message` but a path to another of its members. Writers' settings hold expressions too. */
const MAY_READ_HEADERS = /\$message(?!\.(?:id|source|name|path|receivedAt)\b)/;

const NO_OUTPUT: Output = { destination: -1, key: '', data: '', verbatim: false };

async function setUp<T>(place: string, create: () => Eventually<T>): Promise<T> {
  try {
    return await create();
  } catch (error) {
    throw new UsageError(`${place}: ${errorText(error)}`, { cause: error });
  }
}

/**
 * Fails with a `UsageError` if a schema or a module cannot be loaded, or a writer cannot be made. `roomBytes` gives how
 * much the outputs of one item may add up to in the store.
 */
export async function createMapper(route: Route, roomBytes = () => Infinity): Promise<Mapper> {
  nameTables(route);
  const expand = await setUp(`route ${route.name}`, () => createExpand(route));
  const shared = await setUp(`route ${route.name}`, () => routeSteps(route));
  const destinations = await Promise.all(
    route.to.map(async (to) => ({
      name: to.name,
      steps: await setUp(`route ${route.name}, destination ${to.name}`, () => destinationSteps(route.name, to)),
    })),
  );

  function prepare(item: Item, scope: ItemScope, only?: readonly string[]): Eventually<Prepared> {
    const state: State = {
      item,
      scope,
      only,
      bindings: { scope, root: item.fields ?? item.value },
      prepared: { dropped: false, outputs: [] },
      mapped: item,
      output: NO_OUTPUT,
      large: undefined,
    };
    const outcome = runSteps<State>(shared, state);
    return outcome instanceof Promise ? afterAwaitedRules(state, outcome) : afterRules(state, outcome);
  }

  async function afterAwaitedRules(state: State, outcome: Promise<boolean | Fault>): Promise<Prepared> {
    return afterRules(state, await outcome);
  }

  function afterRules(state: State, outcome: boolean | Fault): Eventually<Prepared> {
    if (outcome === true) return distribute(state, 0);
    if (outcome === false) state.prepared.dropped = true;
    else state.prepared.faults = [outcome];
    return state.prepared;
  }

  function distribute(state: State, from: number): Eventually<Prepared> {
    const { item, only, prepared } = state;
    for (let at = from; at < destinations.length; at++) {
      const { name, steps } = destinations[at] as { name: string; steps: Step<OutputDraft>[] };
      if (only && !only.includes(name)) continue;
      state.mapped = item;
      state.output = { destination: at, key: '', data: '', verbatim: false };
      const outcome = runSteps<OutputDraft>(steps, state);
      if (outcome instanceof Promise) return resume(state, name, outcome);
      record(state, name, admit(state, outcome));
      const pause = state.large && pauseIfDue();
      if (pause) return pause.then(() => distribute(state, at + 1));
    }
    if (prepared.outputs.length === 0 && !prepared.faults) prepared.faults = untaken(item, only);
    return prepared;
  }

  function admit(state: State, outcome: boolean | Fault): boolean | Fault {
    if (outcome !== true || destinations.length === 1 || !isLarge(state.output)) return outcome;
    const objection = (state.large ??= new LargeOutputs(roomBytes())).admit(state.output);
    return objection === undefined || faultOf(state.item, 'write', objection);
  }

  async function resume(state: State, name: string, outcome: Promise<boolean | Fault>): Promise<Prepared> {
    record(state, name, admit(state, await outcome));
    return distribute(state, state.output.destination + 1);
  }

  const hasModule = route.to.some(({ map }) => typeof map === 'string');
  return {
    ...(expand && { expand }),
    prepare,
    fields: neededFields(route),
    usesHeaders: hasModule || MAY_READ_HEADERS.test(JSON.stringify(route)),
    usesFileHeader: hasModule || headerUseOf(route) !== undefined,
  };
}

function record({ prepared, output }: State, destination: string, outcome: boolean | Fault): void {
  if (outcome === false) return;
  if (outcome !== true) (prepared.faults ??= []).push({ ...outcome, destination });
  // A list that grows from empty reserves room for 16 more.
  else if (prepared.outputs.length === 0) prepared.outputs = [output];
  else prepared.outputs.push(output);
}

function untaken(item: Item, only: readonly string[] | undefined): Fault[] {
  if (!only?.length)
    return [faultOf(item, 'route', 'no destination takes this item. Widen a when, or leave it out with drop')];
  return only.map((destination) => ({
    ...faultOf(item, 'route', `${destination} no longer takes this item`),
    destination,
  }));
}
