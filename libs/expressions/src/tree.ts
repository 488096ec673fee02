import type { Signature } from './definitions';
import type { Found } from './operators';

/** A node of JSONata's syntax tree. Its published type leaves out most of these members. */
export interface Node {
  type: string;
  value?: unknown;
  /** Where its token ends in the source. */
  position?: number;
  steps?: Node[];
  /** Filters on a step of a path. Any other node has them as `predicate`. */
  stages?: Filter[];
  predicate?: Filter[];
  /** The pairs of an object constructor, or a left operand. */
  lhs?: Node | [Node, Node][];
  rhs?: Node;
  expression?: Node;
  expressions?: Node[];
  procedure?: Node;
  arguments?: Node[];
  condition?: Node;
  then?: Node;
  else?: Node;
  parts?: (string | { expression: Node })[];
  /** What a sort orders by. */
  terms?: { expression: Node }[];
  /** What a transform changes. */
  pattern?: Node;
  /** The types that a lambda declares. */
  signature?: Signature;
  /** On the variable of a `$table` call: from its keys to the row. */
  lookUp?: (keys: Found[]) => Found;
  /** Written with `[]`. */
  keepArray?: boolean;
  keepSingletonArray?: boolean;
  /** The variables of `@$name` and `#$name`. */
  focus?: string;
  index?: string;
  group?: unknown;
  tuple?: boolean;
  consarray?: boolean;
}

export interface Filter {
  expr: Node;
}

/** Every node at or under `tree`, each after those that it contains. */
export function nodesOf(tree: unknown, found: Node[] = []): Node[] {
  if (typeof tree !== 'object' || tree === null) return found;
  for (const member of Object.values(tree)) nodesOf(member, found);
  if ('type' in tree) found.push(tree as Node);
  return found;
}

/** The name of the variable that a call goes to. */
export function calleeOf(node: Node): string | undefined {
  return node.procedure?.type === 'variable' ? (node.procedure.value as string) : undefined;
}

/** The parser writes `a ?? b` as `$exists(a) ? a : b`, with a call that has no place in the source. */
export function isCoalescing({ condition }: Node): boolean {
  return condition !== undefined && calleeOf(condition) === 'exists' && condition.position === undefined;
}

/** The variables that the expression itself binds. */
export function localNames(nodes: readonly Node[]): Set<unknown> {
  const names = nodes.flatMap((node) => {
    if (node.type === 'bind') return [(node.lhs as Node).value];
    if (node.type === 'lambda') return (node.arguments ?? []).map((parameter) => parameter.value);
    return node.type === 'index' ? [node.value] : [node.focus, node.index];
  });
  return new Set(names.filter((name) => name !== undefined));
}
