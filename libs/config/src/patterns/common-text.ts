// Whether patterns have a text in common. All are run side by side on ever longer texts, until they accept one or no
// new combination of states turns up.
import { automatonOf, Unsupported, type State } from './automaton';

/** Regular expressions that match the parts of a text, one after the other. */
export type Pattern = RegExp[];

type Condition =
  | { kind: 'character'; test: RegExp; next: State }
  | { kind: 'any' | 'every'; of: Formula[] }
  | { kind: 'not'; of: Formula }
  | { kind: 'end' };

/** What the rest of a text has to satisfy. Equal formulas are one object. */
interface Formula {
  id: number;
  condition: Condition;
  /** By the place of a character in the alphabet, what is left to satisfy after it. */
  after: Formula[];
}

/** Far more than globs written by hand need, and a fraction of a second. */
const MAX_STEPS = 200_000;
const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_, at) => at + 32));

function acceptsEnd({ condition }: Formula): boolean {
  if (condition.kind === 'not') return !acceptsEnd(condition.of);
  if (condition.kind === 'any') return condition.of.some(acceptsEnd);
  return condition.kind === 'every' ? condition.of.every(acceptsEnd) : condition.kind === 'end';
}

class Search {
  private steps = 0;
  private readonly formulas = new Map<State | string, Formula>();
  private readonly never = this.formula('any ', { kind: 'any', of: [] });
  private readonly always = this.formula('every ', { kind: 'every', of: [] });

  constructor(private readonly alphabet: string[]) {}

  shortest(state: State): string | null {
    const reached = new Map([[this.formulaOf(state, false, []), '']]);
    // A map is iterated in the order of insertion, also while it grows.
    for (const [formula, text] of reached) {
      if (acceptsEnd(formula)) return text;
      this.alphabet.forEach((character, at) => {
        const next = this.after(formula, at);
        if (!reached.has(next)) reached.set(next, text + character);
      });
    }
    return null;
  }

  private step(): void {
    if (++this.steps > MAX_STEPS) throw new Unsupported();
  }

  private formula(key: State | string, condition: Condition): Formula {
    const formula = this.formulas.get(key) ?? { id: this.formulas.size, condition, after: [] };
    this.formulas.set(key, formula);
    return formula;
  }

  private combined<Part>(kind: 'any' | 'every', parts: Part[], formulaOf: (part: Part) => Formula): Formula {
    const decisive = kind === 'any' ? this.always : this.never;
    const of: Formula[] = [];
    for (const part of parts) {
      const formula = formulaOf(part);
      if (formula === decisive) return decisive;
      const members = formula.condition.kind === kind ? formula.condition.of : [formula];
      for (const member of members) if (!of.includes(member)) of.push(member);
    }
    if (of.length === 1) return of[0] as Formula;
    of.sort((a, b) => a.id - b.id);
    return this.formula(`${kind} ${of.map(({ id }) => id).join()}`, { kind, of });
  }

  private negated(of: Formula): Formula {
    if (of === this.always) return this.never;
    return of === this.never ? this.always : this.formula(`not ${of.id}`, { kind: 'not', of });
  }

  /** `trail` has the states that led here without a character, so that a loop of them ends. */
  private formulaOf(state: State, atStart: boolean, trail: State[]): Formula {
    this.step();
    if (state.kind === 'character' || state.kind === 'end') return this.formula(state, state);
    if (trail.includes(state)) return this.never;
    const follow = (next: State) => this.formulaOf(next, atStart || state.kind === 'begin', [...trail, state]);
    switch (state.kind) {
      case 'begin':
        return follow(state.next);
      case 'start':
        return atStart ? follow(state.next) : this.never;
      case 'not':
        return this.negated(follow(state.of));
      default:
        return this.combined(state.kind, state.of, follow);
    }
  }

  private after(formula: Formula, character: number): Formula {
    return (formula.after[character] ??= this.advance(formula.condition, character));
  }

  private advance(condition: Condition, character: number): Formula {
    this.step();
    switch (condition.kind) {
      case 'end':
        return this.never;
      case 'character':
        return condition.test.test(this.alphabet[character] as string)
          ? this.formulaOf(condition.next, false, [])
          : this.never;
      case 'not':
        return this.negated(this.after(condition.of, character));
      default:
        return this.combined(condition.kind, condition.of, (part) => this.after(part, character));
    }
  }
}

/** One character of each kind that the tests tell apart. */
function alphabetOf(tests: RegExp[]): string[] {
  // The first are preferred. The euro sign stands for all that no test names.
  const characters = new Set(`x1${PRINTABLE}€${tests.map(({ source }) => source).join('')}`.split(''));
  const kinds = new Set<string>();
  return [...characters].filter(
    (character) => kinds.size < kinds.add(tests.map((test) => Number(test.test(character))).join('')).size,
  );
}

/**
 * A shortest text that all the patterns match, or null if there is none. Undefined if that cannot be decided, which takes
 * a pattern that is enormous or uses what only regular expressions have, such as a backreference.
 */
export function commonText(patterns: Pattern[]): string | null | undefined {
  const tests = new Map<string, RegExp>();
  try {
    const of = patterns.map((pattern) => automatonOf(pattern, tests));
    return new Search(alphabetOf([...tests.values()])).shortest({ kind: 'every', of });
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}
