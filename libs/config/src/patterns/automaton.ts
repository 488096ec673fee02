// A regular expression as a graph of states. It covers what globs compile to, which includes looking ahead.

export type State =
  | { kind: 'character'; test: RegExp; next: State }
  | { kind: 'any' | 'every'; of: State[] }
  | { kind: 'not'; of: State }
  /** `begin` is where an expression starts, and `start` is its `^`. */
  | { kind: 'begin' | 'start'; next: State }
  /** No character may follow. */
  | { kind: 'end' };

/** For backreferences, looking behind, and the like. */
export class Unsupported extends Error {}

type Piece = (next: State) => State;

const END: State = { kind: 'end' };
const ANYTHING: State = { kind: 'every', of: [] };
const TOKEN = /\((?:\?[:=!]?)?|(?:[*+?]|\{0,1\})\??|\[(?:\\.|[^\]\\])*\]|\\(?:x\w\w|u\w{4}|.)|./gs;

function onceOrMore(piece: Piece, next: State): State {
  const options = [next];
  const first = piece({ kind: 'any', of: options });
  options.push(first);
  return first;
}

function parse({ source, flags }: RegExp, tests: Map<string, RegExp>): Piece {
  const tokens: string[] = source.match(TOKEN) ?? [];
  let at = 0;

  function choice(): Piece {
    const options: Piece[][] = [[]];
    for (let token; (token = tokens[at++]) !== undefined && token !== ')';) {
      if (token === '|') options.push([]);
      else options.at(-1)?.push(quantified(atom(token)));
    }
    return (next) => ({ kind: 'any', of: options.map((pieces) => sequence(pieces, next)) });
  }

  function atom(token: string): Piece {
    if (/^(?:\(\?|\{|\\[bBck1-9])$/.test(token)) throw new Unsupported();
    if (token === '^') return (next) => ({ kind: 'start', next });
    if (token === '$') return (next) => ({ kind: 'every', of: [END, next] });
    if (!token.startsWith('(')) {
      const test = tests.get(`${flags} ${token}`) ?? new RegExp(`^${token}$`, flags);
      tests.set(`${flags} ${token}`, test);
      return (next) => ({ kind: 'character', test, next });
    }
    const inner = choice();
    if (token === '(?=') return (next) => ({ kind: 'every', of: [inner(ANYTHING), next] });
    if (token === '(?!') return (next) => ({ kind: 'every', of: [{ kind: 'not', of: inner(ANYTHING) }, next] });
    return inner;
  }

  function quantified(piece: Piece): Piece {
    const sign = tokens[at]?.replace('{0,1}', '?').charAt(0);
    if (sign !== '*' && sign !== '+' && sign !== '?') return piece;
    at++;
    if (sign === '+') return (next) => onceOrMore(piece, next);
    return (next) => ({ kind: 'any', of: [sign === '?' ? piece(next) : onceOrMore(piece, next), next] });
  }

  const whole = choice();
  return (next) => ({ kind: 'begin', next: whole(next) });
}

const sequence = (pieces: Piece[], last: State) => pieces.reduceRight((next, piece) => piece(next), last);

/**
 * For the texts that the expressions match whole, one after the other. Each has a `^` of its own. `tests` gains the
 * distinct tests that are made of a character.
 */
export function automatonOf(expressions: RegExp[], tests: Map<string, RegExp>): State {
  return sequence(
    expressions.map((expression) => parse(expression, tests)),
    END,
  );
}
