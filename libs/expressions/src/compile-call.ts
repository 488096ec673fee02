import { isNumber, type Value } from '#core';
import { TRY_TO_MILLIS } from './dates/functions';
import type { Definition, Focus } from './definitions';
import { functionNamed, splitText } from './functions';
import { approximate, isTrue, OPERATORS, type Found } from './operators';
import { UNSUPPORTED, type Compile, type Compiled } from './run';
import { sequenceOf } from './selection';
import { calleeOf, type Node } from './tree';

/** The functions that never await, and that treat a sequence as any other list. */
const SYNCHRONOUS = new Set(
  `string number boolean not exists type count sum min max average abs floor ceil round roundHalfUp power sqrt
  length substring substringBefore substringAfter uppercase lowercase trim pad join formatNumber formatInteger
  parseInteger toMillis fromMillis now millis lookup keys merge append reverse base64encode base64decode
  encodeUrlComponent decodeUrlComponent`.split(/\s+/),
).add(TRY_TO_MILLIS);

/** JSONata awaits in these for the sake of regular expressions. Given only strings, there is no need. */
const ON_STRINGS = new Map<string, (...texts: string[]) => Found>([
  ['contains', (text, part) => text.includes(part)],
  ['split', (text, separator) => splitText(text, separator || unsupported())],
  ['replace', (text, part, by) => (by.length > 64 ? unsupported() : text.split(part || unsupported()).join(by))],
]);

/** Only the interpreter adds up what a whole evaluation makes. */
const MAX_COMPILED_WIDTH = 1000;

const focus: Focus = {
  environment: {
    get timestamp() {
      return new Date();
    },
  },
  createSequence: (...values) => sequenceOf(values),
};

function unsupported(): never {
  throw UNSUPPORTED;
}

/** The result may be a sequence that has yet to be collapsed. */
export function compileCall(node: Node, written: Node[], whole: boolean, compile: Compile): Compiled {
  const name = calleeOf(node) ?? unsupported();
  if (node.procedure?.predicate || name === ' ..') unsupported();
  const operands = written.map((operand) => compile(operand, whole));
  const [first = unsupported, second] = operands;

  const lookUp = node.procedure?.lookUp;
  if (lookUp) return (context, run) => lookUp(operands.map((operand) => operand(context, run)));
  if (name.startsWith(' ')) {
    const operator = (functionNamed(name) as Definition).implementation as (typeof OPERATORS)[string];
    return (context, run) => operator(first(context, run), second?.(context, run));
  }
  if (name === 'exists' && operands.length === 1) return (context, run) => first(context, run) !== undefined;
  if (name === 'not' && operands.length === 1) {
    return (context, run) => {
      const value = first(context, run);
      return value === undefined ? value : !isTrue(value);
    };
  }

  const onStrings = ON_STRINGS.get(name);
  if (onStrings?.length === operands.length) {
    return (context, run) => {
      const values = operands.map((operand) => operand(context, run));
      if (!values.every((value, at) => typeof value === 'string' || (at === 0 && value === undefined))) unsupported();
      return values[0] === undefined ? undefined : onStrings(...(values as string[]));
    };
  }

  if (!SYNCHRONOUS.has(name)) unsupported();
  const { implementation, signature } = functionNamed(name) as Required<Definition>;
  // Checking a signature costs more than most functions do, so the last scalar types that passed it are remembered.
  let accepted = -1;
  return (context, run) => {
    let values = operands.map((operand) => operand(context, run));
    const types = scalarTypes(values);
    if (types !== accepted) {
      const given = values;
      values = signature.validate(given, context);
      const unchanged = given.length > 0 && values.every((value, at) => value === given[at]);
      if (types > 0 && unchanged) accepted = types;
    }
    if (name === 'pad' && Math.abs(approximate(values[1]) as number) > MAX_COMPILED_WIDTH) unsupported();
    return implementation.apply(focus, values);
  };
}

/** A number that stands for the types of the values, or 0 unless all are strings and numbers. */
function scalarTypes(values: (Value | undefined)[]): number {
  let types = 1;
  for (const value of values) {
    if (typeof value !== 'string' && !isNumber(value)) return 0;
    types = 2 * types + (typeof value === 'string' ? 1 : 0);
  }
  return types;
}
