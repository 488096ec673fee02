import { ExactNumber, parseNumber } from '#core';
import { TRY_TO_MILLIS } from './dates/functions';
import { takingExactNumbers } from './definitions';
import { OPERATORS } from './operators';
import { calleeOf, isCoalescing, localNames, nodesOf, type Node } from './tree';

/**
 * Rewrites a syntax tree in place, so that whatever could round a number or look inside an `ExactNumber` becomes a call
 * to a function of ours. Their names have a space, which no variable's can.
 */
export function lower(tree: Node, source: string): void {
  const nodes = nodesOf(tree);
  if (!localNames(nodes).has('toMillis')) nodes.flatMap(testedForPresence).forEach(allowOtherPictures);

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
        if (node.value === '..' || (node.value as string) in OPERATORS)
          replace(node, call(node.value as string, lhs, rhs));
        break;
      case 'unary':
        if (node.value === '-') replace(node, call('negate', node.expression as Node));
        break;
      case 'template': {
        const parts = (node.parts ?? []).map((part) => (typeof part === 'string' ? text(part) : part.expression));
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
      case 'lambda':
        node.signature &&= takingExactNumbers(node.signature);
        break;
      case 'transform':
        node.pattern = call('changeable', node.pattern as Node);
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

/** Makes every `^(...)` of a lowered tree able to order an `ExactNumber`, and several times slower. */
export function lowerSorts(tree: Node): void {
  for (const node of nodesOf(tree)) {
    node.terms &&= node.terms.flatMap((term) =>
      ['firstSortKey', 'secondSortKey'].map((key) => ({ ...term, expression: call(key, term.expression) })),
    );
  }
}

/** The operand of `$exists`, the left of `??`, or a condition, which the left of `?:` is too. */
function testedForPresence(node: Node): (Node | undefined)[] {
  if (node.type !== 'condition') return calleeOf(node) === 'exists' ? [node.arguments?.[0]] : [];
  return isCoalescing(node) ? [node.then] : [node.condition];
}

/** Where an expression asks whether `$toMillis` finds something, text of another form is nothing and no error. */
function allowOtherPictures(node: Node | undefined): void {
  if (node?.type === 'block') return allowOtherPictures(node.expressions?.at(-1));
  if (node?.type === 'condition') return [node.then, node.else].forEach(allowOtherPictures);
  const called = node?.type === 'apply' ? node.rhs : node;
  const procedure = called?.procedure;
  if (procedure?.value === 'toMillis') procedure.value = TRY_TO_MILLIS;
  else if (procedure?.value === 'fromMillis')
    allowOtherPictures(node === called ? called?.arguments?.[0] : (node?.lhs as Node));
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
  const value = parseNumber(1 / (node.value as number) < 0 ? `-${digits}` : digits);
  if (value instanceof ExactNumber) Object.assign(node, { type: 'value', value });
}
