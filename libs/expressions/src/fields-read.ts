import { calleeOf, nodesOf, type Node } from './tree';

/** These reach the input only through the paths that they hold. */
const PLAIN_NODES = new Set(
  'path name filter string number value unary binary condition block function variable'.split(' '),
);

/** Given an argument, none of these looks inside the input in place of another. */
const PLAIN_FUNCTIONS = new Set<unknown>(
  'string number boolean not exists count sum length uppercase lowercase trim substring substringBefore substringAfter contains join'.split(
    ' ',
  ),
);

const SCOPE_VARIABLES = new Set<unknown>(['message', 'header', 'item']);

/** A lowered operator's name starts with a space. */
const isPlainFunction = (name: unknown) => PLAIN_FUNCTIONS.has(name) || String(name).startsWith(' ');

function isPlain(node: Node, callees: Set<Node | undefined>): boolean {
  if (!PLAIN_NODES.has(node.type) || node.focus !== undefined) return false;
  if (node.type === 'function') return isPlainFunction(calleeOf(node)) && node.arguments?.length !== 0;
  return node.type !== 'variable' || callees.has(node) || SCOPE_VARIABLES.has(node.value);
}

/** At least the names that a lowered tree can read at the top of its input. Nothing if it may read any. */
export function fieldsRead(tree: Node): string[] | undefined {
  const nodes = nodesOf(tree);
  const callees = new Set(nodes.map((node) => node.procedure));
  if (!nodes.every((node) => isPlain(node, callees))) return undefined;
  const laterSteps = new Set(nodes.flatMap((node) => node.steps?.slice(1) ?? []));
  return nodes.flatMap((node) => (node.type === 'name' && !laterSteps.has(node) ? (node.value as string) : []));
}
