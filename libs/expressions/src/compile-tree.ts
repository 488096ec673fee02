import { setField, type Fields, type Value } from '#core';
import { compileCall } from './compile-call';
import { compileName, compilePath, compilePredicate } from './compile-path';
import { isTrue, type Found } from './operators';
import { UNSUPPORTED, type Compiled } from './run';
import { collapse, type Sequence } from './selection';
import { isCoalescing, type Node } from './tree';
import { VARIABLES } from './variables';

/** Turns a lowered tree into a plain function, or gives nothing if it has a form that only JSONata evaluates. */
export function compileTree(tree: Node): Compiled | undefined {
  try {
    return compile(tree, true);
  } catch (error) {
    if (error === UNSUPPORTED) return undefined;
    throw error;
  }
}

function compile(node: Node, whole: boolean): Compiled {
  if (node.group || node.tuple || node.consarray) throw UNSUPPORTED;
  if (node.keepArray && node.type !== 'path' && node.type !== 'name') throw UNSUPPORTED;
  const find = compileBare(node, whole);
  if (node.predicate) return compilePredicate(find, node.predicate, compile);
  if (node.type !== 'function' && node.type !== 'apply') return find;
  return (context, run) => {
    const found = find(context, run);
    return Array.isArray(found) && (found as Sequence).sequence ? collapse(found.slice()) : found;
  };
}

function compileBare(node: Node, whole: boolean): Compiled {
  switch (node.type) {
    case 'string':
    case 'number':
    case 'value': {
      const value = node.value as Value;
      return () => value;
    }
    case 'name':
      return compileName(node);
    case 'path':
      return compilePath(node, whole, compile);
    case 'variable':
      return compileVariable(node.value);
    case 'function':
      return compileCall(node, node.arguments ?? [], whole, compile);
    case 'apply':
      if (node.rhs?.type !== 'function') throw UNSUPPORTED;
      return compileCall(node.rhs, [node.lhs as Node, ...(node.rhs.arguments ?? [])], whole, compile);
    case 'block':
      if (node.expressions?.length !== 1) throw UNSUPPORTED;
      return compile(node.expressions[0] as Node, whole);
    case 'condition':
      return compileCondition(node, whole);
    case 'binary': {
      const left = compile(node.lhs as Node, whole);
      const right = compile(node.rhs as Node, whole);
      return node.value === 'and'
        ? (context, run) => isTrue(left(context, run)) && isTrue(right(context, run))
        : (context, run) => isTrue(left(context, run)) || isTrue(right(context, run));
    }
    case 'unary':
      return node.value === '[' ? compileList(node, whole) : compileObject(node, whole);
    default:
      throw UNSUPPORTED;
  }
}

function compileVariable(name: unknown): Compiled {
  if (name === '') return (context) => context;
  if (name === '$') return (_, run) => run.input;
  const read = VARIABLES.get(name);
  if (!read) throw UNSUPPORTED;
  return (_, run) => read(run.bindings);
}

function compileCondition(node: Node, whole: boolean): Compiled {
  const condition = node.condition as Node;
  const then = compile(node.then as Node, whole);
  const otherwise = node.else && compile(node.else, whole);
  if (isCoalescing(node)) {
    return (context, run) => {
      const found = then(context, run);
      return found === undefined ? otherwise?.(context, run) : found;
    };
  }
  const test = compile(condition, whole);
  return (context, run) => (isTrue(test(context, run)) ? then(context, run) : otherwise?.(context, run));
}

function compileList(node: Node, whole: boolean): Compiled {
  const entries = (node.expressions ?? []).map((entry) => ({
    find: compile(entry, whole),
    nests: entry.value === '[',
  }));
  return (context, run) => {
    const list: Value[] = [];
    for (const { find, nests } of entries) {
      const found = find(context, run);
      if (Array.isArray(found) && !nests) for (const element of found) list.push(element);
      else if (found !== undefined) list.push(found);
    }
    return list;
  };
}

function compileObject(node: Node, whole: boolean): Compiled {
  const written = node.lhs as [Node, Node][];
  const pairs = written.map(([name, value]) => ({ name: compile(name, false), value: compile(value, false) }));
  const literals = new Set(written.map(([name]) => (name.type === 'string' ? name.value : undefined)));
  const mayRepeat = literals.has(undefined) || literals.size < written.length;
  return (context, run) => {
    // Over a list, the constructor groups.
    if (!whole && Array.isArray(context)) throw UNSUPPORTED;
    const fields: Fields = {};
    const names = mayRepeat ? new Set<Found>() : undefined;
    for (const pair of pairs) {
      const name = pair.name(context, run);
      if (typeof name !== 'string' || names?.has(name)) throw UNSUPPORTED;
      names?.add(name);
      const value = pair.value(context, run);
      if (value !== undefined) setField(fields, name, value);
    }
    return fields;
  };
}
