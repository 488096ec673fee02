import { createContext, Script } from 'node:vm';
import { errorCode } from '#core';
import { MAX_RUNNING_MS, tooSlow } from './limits';

/** Backtracking steps that are too few to be worth a watchdog, which costs a thread for each use. */
const HARMLESS_STEPS = 1e7;
const MATCHES_AHEAD = 256;

let watched: { script: Script; context: { run?: () => void } } | undefined;

function withinTimeLimit(run: () => void): void {
  watched ??= { script: new Script('run()'), context: createContext({}) };
  watched.context.run = run;
  try {
    watched.script.runInContext(watched.context, { timeout: MAX_RUNNING_MS });
  } catch (error) {
    throw errorCode(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooSlow() : error;
  }
}

/** A regular expression that is stopped at the time limit where it might run away. */
export class BoundedRegExp {
  lastIndex = 0;
  private readonly pattern: RegExp;
  private readonly repeatsGroup: boolean;
  private readonly repeats: number;
  private readonly choices: number;
  private text?: string;
  /** Matches in `text` by where the search starts. One watchdog serves many. */
  private readonly ahead = new Map<number, RegExpExecArray | null>();

  constructor(pattern: RegExp) {
    this.pattern = new RegExp(pattern);
    const bare = this.pattern.source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|\{\d+\}(?<!\)\{\d+\})/g, 'x');
    this.repeatsGroup = /\)[*+{]/.test(bare);
    this.repeats = bare.split(/[*+{]/).length - 1;
    this.choices = bare.split(/[?|]/).length - 1;
  }

  exec(text: string): RegExpExecArray | null {
    const steps = this.repeatsGroup
      ? (this.repeats + this.choices) ** (text.length + 1) * (text.length + 2) ** 2
      : (text.length + 2) ** (this.repeats + 1) * 2 ** this.choices;
    const harmless = steps < HARMLESS_STEPS;
    const match = harmless ? this.search(text, this.lastIndex) : this.searchWatched(text);
    this.lastIndex = match ? match.index + match[0].length : 0;
    return match;
  }

  test(text: string): boolean {
    this.lastIndex = 0;
    return this.exec(text) !== null;
  }

  toString(): string {
    return this.pattern.toString();
  }

  private search(text: string, from: number): RegExpExecArray | null {
    this.pattern.lastIndex = from;
    return this.pattern.exec(text);
  }

  private searchWatched(text: string): RegExpExecArray | null {
    if (text !== this.text || !this.ahead.has(this.lastIndex)) {
      this.text = text;
      this.ahead.clear();
      // A caller that starts at 0 may want only the first match.
      const wanted = this.lastIndex === 0 ? 1 : MATCHES_AHEAD;
      withinTimeLimit(() => {
        for (let from = this.lastIndex; this.ahead.size < wanted && !this.ahead.has(from);) {
          const match = this.search(text, from);
          this.ahead.set(from, match);
          if (match) from = this.pattern.lastIndex;
        }
      });
    }
    return this.ahead.get(this.lastIndex) ?? null;
  }
}
