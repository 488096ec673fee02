import { ExactNumber, parseNumber } from '#core';
import { OPERATORS } from './operators';
import { calleeOf, localNames, nodesOf, type Node } from './tree';

const ARITHMETIC = new Set(['+', '-', '*', '/', '%', 'sum', 'average', 'power', 'sqrt']);

/**
 * Rewrites a syntax tree in place, so that whatever could round an `ExactNumber` or look inside one becomes a call to
 * a function of ours. Their names start with a space, which no variable's can.
 */
export function lower(tree: Node, source: string): void {
  const nodes = nodesOf(tree);
  const locals = localNames(nodes);
  const isArithmetic = (node: Node) =>
    (node.type === 'binary' || node.type === 'variable') && ARITHMETIC.has(node.value as string);
  const isLocal = (node: Node) => node.type === 'variable' && locals.has(node.value);
  const computed = new Set(
    nodes.some(isArithmetic) ? nodes.filter((node) => nodesOf(node).some((n) => isArithmetic(n) || isLocal(n))) : [],
  );
  const asText = (node: Node): Node => (computed.has(node) ? call('tidy', node) : node);

  for (const node of nodes) {
    const lhs = node.lhs as Node;
    const rhs = node.rhs as Node;
    for (const filter of [...(node.stages ?? []), ...(node.predicate ?? [])]) {
      if (filter.expr && filter.expr.type !== 'number') filter.expr = call('position', filter.expr);
    }
    switch (node.type) {
      case 'number':
        keepLongLiteral(node, source);
        break;
      case 'binary':
        if (node.value === '&') replace(node, call('&', asText(lhs), asText(rhs)));
        else if (node.value === '..' || (node.value as string) in OPERATORS)
          replace(node, call(node.value as string, lhs, rhs));
        break;
      case 'unary':
        if (node.value === '-') replace(node, call('negate', node.expression as Node));
        break;
      case 'template': {
        const parts = (node.parts ?? []).map((part) =>
          typeof part === 'string' ? text(part) : asText(part.expression),
        );
        replace(
          node,
          call(
            '&',
            text(''),
            parts.reduce((joined, part) => call('&', joined, part), text('')),
          ),
        );
        break;
      }
      case 'function':
        if (calleeOf(node) === 'string') node.arguments = node.arguments?.map(asText);
        break;
      case 'apply':
        if (calleeOf(rhs) === 'string' || (rhs.type === 'variable' && rhs.value === 'string')) node.lhs = asText(lhs);
        break;
      case 'wildcard':
      case 'descendant':
        replace(node, call(node.type, context()));
        break;
      case 'name':
        // The one member that an ExactNumber has.
        if (node.value === 'text') replace(node, call('field', context(), text('text')));
    }
  }
}

const text = (value: string): Node => ({ type: 'string', value });
const context = (): Node => ({ type: 'variable', value: '' });

function call(name: string, ...operands: Node[]): Node {
  return { type: 'function', procedure: { type: 'variable', value: ` ${name}` }, arguments: operands };
}

/** The node keeps its filters, and its place in a path. */
function replace(node: Node, replacement: Node): void {
  Object.assign(node, { lhs: undefined, rhs: undefined, expression: undefined, parts: undefined }, replacement);
}

function keepLongLiteral(node: Node, source: string): void {
  const digits = /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/.exec(source.slice(0, node.position))?.[0] ?? '0';
  const value = parseNumber((node.value as number) < 0 ? `-${digits}` : digits);
  if (value instanceof ExactNumber) Object.assign(node, { type: 'value', value });
}
