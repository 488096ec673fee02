import { ExactNumber, type Value } from '#core';
import { MAX_LIST_LENGTH, tooLong } from './limits';
import { isTrue, type Found } from './operators';
import { countStep, UNSUPPORTED, type Compile, type Compiled, type Run } from './run';
import { collapse, lookUp } from './selection';
import { nodesOf, type Filter, type Node } from './tree';
import { MEMBERS } from './variables';

/** What filters leave: matches, or one element that is itself a list and so keeps its brackets. */
type Selected = Value[] | { list: Value[] };
type Select = (input: Found, run: Run) => Selected;

interface Step {
  find: Compiled;
  select: Select | undefined;
}

export function compilePath(node: Node, whole: boolean, compile: Compile): Compiled {
  const written = node.steps as Node[];
  const keepsList = node.keepSingletonArray === true || node.keepArray === true;
  const steps = written.map((step, at): Step => {
    const isLastObject = at === written.length - 1 && step.value === '{';
    // JSONata remembers `[]` on the list that it made, and treats such a list differently within a path.
    if (step.type !== 'name' && !isLastObject && nodesOf(step).some((inner) => inner.keepArray)) throw UNSUPPORTED;
    return { find: compile(step, false), select: step.stages && compileFilters(step.stages, compile) };
  });
  const [first, second] = written as [Node, Node?];
  const startsWithOne = whole || first.type === 'variable';
  if (first.type === 'variable' && !first.predicate && !first.stages && second?.type === 'name') {
    const read = MEMBERS.get(first.value)?.get(second.value);
    if (read) steps.splice(0, 2, { find: (_, run) => read(run.bindings), select: steps[1]?.select });
  }

  if (keepsList) {
    return (context, run) =>
      follow(steps, 0, !startsWithOne && Array.isArray(context) ? context : [context], true, run);
  }
  return (context, run) => {
    let value = context;
    for (let at = 0; at < steps.length; at++) {
      const step = steps[at] as Step;
      if (Array.isArray(value) && (at > 0 || !startsWithOne)) return follow(steps, at, value, false, run);
      if (step.select) return follow(steps, at, [value], false, run);
      value = step.find(value, run);
      if (value === undefined) break;
    }
    return value;
  };
}

export function compileName(node: Node): Compiled {
  const name = node.value as string;
  return (context) => {
    if (typeof context !== 'object' || context === null) return undefined;
    if (!Array.isArray(context)) {
      return Object.hasOwn(context, name) && !(context instanceof ExactNumber) ? context[name] : undefined;
    }
    if (node.keepArray) throw UNSUPPORTED;
    return collapse((lookUp(context, name) as Value[]).slice());
  };
}

/** Takes each step for every value so far, and flattens the results by one level. */
function follow(steps: Step[], from: number, start: Found[], keepsList: boolean, run: Run): Found {
  let values = start;
  for (let at = from; at < steps.length && values.length > 0; at++) {
    const { find, select } = steps[at] as Step;
    const next: Value[] = [];
    let results = 0;
    let list: Value[] | undefined;
    for (const value of values) {
      countStep(run);
      let found = find(value, run);
      if (select) {
        const selected = select(found, run);
        list = Array.isArray(selected) ? undefined : selected.list;
        found = list ?? selected;
      } else if (found === undefined) continue;
      else list = Array.isArray(found) ? found : undefined;
      results++;
      if (!Array.isArray(found)) next.push(found);
      else for (const element of found) next.push(element);
      if (next.length > MAX_LIST_LENGTH && results > 1) throw tooLong();
    }
    if (results === 1 && list && at === steps.length - 1) return list;
    values = next;
  }
  return keepsList && values.length === 1 ? (values as Value[]) : collapse(values as Value[]);
}

/** For the filters of anything but a step. */
export function compilePredicate(find: Compiled, filters: Filter[], compile: Compile): Compiled {
  const select = compileFilters(filters, compile);
  return (context, run) => {
    const selected = select(find(context, run), run);
    return Array.isArray(selected) ? collapse(selected) : selected.list;
  };
}

function compileFilters(filters: Filter[], compile: Compile): Select {
  return filters
    .map(({ expr }, at) =>
      expr.type === 'number' ? byPosition(expr.value as number) : byTest(compile(expr, false), at < filters.length - 1),
    )
    .reduce((before, select) => (input, run) => {
      const selected = before(input, run);
      return select(Array.isArray(selected) ? selected : selected.list, run);
    });
}

function byPosition(position: number): Select {
  const index = Math.floor(position);
  return (input) => {
    const element = Array.isArray(input) ? input.at(index) : index === 0 || index === -1 ? input : undefined;
    if (element === undefined) return [];
    return Array.isArray(element) ? { list: element } : [element];
  };
}

function byTest(test: Compiled, chained: boolean): Select {
  return (input, run) => {
    const elements = Array.isArray(input) ? input : [input];
    const matches: Value[] = [];
    for (let at = 0; at < elements.length; at++) {
      countStep(run);
      const element = elements[at];
      const result = test(element, run);
      if (result === false) continue;
      if (Array.isArray(result) || (chained && typeof result === 'number')) throw UNSUPPORTED;
      if (
        typeof result === 'number' ? Math.floor(result) !== (result < 0 ? at - elements.length : at) : !isTrue(result)
      )
        continue;
      if (element === undefined) throw UNSUPPORTED;
      matches.push(element);
    }
    return matches;
  };
}
