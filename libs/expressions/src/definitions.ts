import jsonata from 'jsonata';
import { ExactNumber, type Value } from '#core';
import type { Found } from './operators';

/** What JSONata gives a function as `this`. */
export interface Focus {
  environment: { timestamp: Date; base?: object };
  createSequence(...values: Value[]): Value[];
}

export type Implementation = (this: Focus, ...operands: Found[]) => Found;

export interface Signature {
  /** Gives the operands to call with, which may include the context. Throws if their types are wrong. */
  validate(operands: Found[], context: Found): Found[];
}

/** A function as JSONata holds it. */
export interface Definition {
  _jsonata_function: true;
  implementation: Implementation;
  signature?: Signature;
}

/** JSONata exports none of its functions, but shows its environment to this hook before it first awaits. */
function jsonataEnvironment(): jsonata.Environment {
  let environment: jsonata.Environment | undefined;
  const probe = jsonata('1');
  probe.assign(Symbol.for('jsonata.__evaluate_entry') as never, (...seen: unknown[]) => {
    environment = seen[2] as jsonata.Environment;
  });
  void probe.evaluate(null);
  return environment as jsonata.Environment;
}

const standard = jsonataEnvironment();

export function standardFunction(name: string): Definition | undefined {
  return standard.lookup(name) as Definition | undefined;
}

/**
 * A function with the parameters of JSONata's `model`, which is by default the one of the same name. JSONata reads
 * parameters from a function's length and its source, so both are kept.
 */
export function replacing(
  name: string,
  replace: (original: Implementation) => Implementation,
  model = name,
): [string, Definition] {
  const { implementation: original, signature } = standardFunction(model) as Required<Definition>;
  const replacement = replace(original);
  const implementation =
    replacement === original
      ? original
      : Object.defineProperties(replacement, {
          length: { value: original.length },
          toString: { value: () => original.toString() },
        });
  return [name, { _jsonata_function: true, implementation, signature: takingExactNumbers(signature) }];
}

export const isExact = (value: Found) => value instanceof ExactNumber;
const holdsExact = (value: Found) => (Array.isArray(value) ? value.some(isExact) : isExact(value));

/** JSONata would take an `ExactNumber` for an object, so a double stands in for each while the types are checked. */
export function takingExactNumbers(signature: Signature): Signature {
  return {
    validate(operands, context) {
      if (!isExact(context) && !operands.some(holdsExact)) return signature.validate(operands, context);
      const originals = new Map<Found, Found>();
      let unused = 0;
      function standIn(value: Found): Found {
        if (!holdsExact(value)) return value;
        do unused++;
        while (unused === context || operands.includes(unused));
        const substitute = Array.isArray(value) ? value.map((entry) => (isExact(entry) ? 0 : entry)) : unused;
        originals.set(substitute, value);
        return substitute;
      }
      const given = operands.map(standIn);
      return signature.validate(given, isExact(context) ? standIn(context) : context).map((value) => {
        // Where a list is expected, JSONata makes one of a single value.
        const wrapped = Array.isArray(value) && value !== context && !given.includes(value);
        return wrapped ? [(originals.get(value[0]) ?? value[0]) as Value] : (originals.get(value) ?? value);
      });
    },
  };
}
