// A copybook's data description entries, as a tree.
import { quoted } from '../faults';
import { CopybookError, LITERAL, readingsOf, type Token } from './source';

export type Usage = 'display' | 'binary' | 'native' | 'packed';

export interface Entry {
  line: number;
  level: number;
  /** Undefined for a FILLER. */
  name?: string;
  picture?: string;
  usage?: Usage;
  sign?: { leading: boolean; separate: boolean };
  /** `dependingOn` has a name, and those of groups around it from the inside out. */
  occurs?: { most: number; dependingOn?: string[] };
  redefines?: string;
  /** A literal with its quotes, a number or a figurative constant. */
  value?: { text: string; all: boolean };
  /** The values of its level 88 conditions. A range has `THRU` between its ends. */
  conditions: string[];
  justified?: boolean;
  blankWhenZero?: boolean;
  synchronized?: boolean;
  members: Entry[];
}

const USAGES: Record<string, Usage> = {
  DISPLAY: 'display',
  BINARY: 'binary',
  COMP: 'binary',
  'COMP-4': 'binary',
  'COMP-5': 'native',
  'COMP-3': 'packed',
  'PACKED-DECIMAL': 'packed',
};
const OTHER_USAGE =
  /^(?:COMP-[\dXN]|DISPLAY-1|NATIONAL|UTF-8|INDEX|OBJECT|(?:PROCEDURE-|FUNCTION-|PROGRAM-)?POINTER|BINARY-(?:CHAR|SHORT|LONG|DOUBLE)|FLOAT-(?:SHORT|LONG))$/;
const CLAUSE =
  /^(?:PIC|PICTURE|USAGE|SIGN|LEADING|TRAILING|OCCURS|DEPENDING|ASCENDING|DESCENDING|INDEXED|REDEFINES|VALUES?|JUST|JUSTIFIED|BLANK|SYNC|SYNCHRONIZED|EXTERNAL|GLOBAL|IS|COPY)$/;
/** A name may hold the tag of a COPY REPLACING, as in `:PFX:-ID`. */
const NAME = /^(?=.*\p{L})[\p{L}\d:(#@$][\p{L}\d_:()#@$-]*$/u;
const CONSTANT = /^(?:[+-]?\d*[.,]?\d+|ZERO(?:E?S)?|(?:SPACE|HIGH-VALUE|LOW-VALUE|QUOTE|NULL)S?)$/;
const MAX_LEVEL = 49;

/** The entries at the top, which are records unless the copybook starts below level 01. */
export function parseCopybook(text: string): Entry[] {
  let furthest: { error: CopybookError; progress: number } | undefined;
  for (const tokens of readingsOf(text)) {
    const parser = new Parser(tokens);
    try {
      return parser.entries();
    } catch (error) {
      if (!(error instanceof CopybookError)) throw error;
      // A reading in which a line has lost its start or end only has a fault that follows from that.
      if (!furthest || parser.at > furthest.progress) furthest = { error, progress: parser.at };
    }
  }
  throw (furthest as { error: CopybookError }).error;
}

class Parser {
  at = 0;

  constructor(private readonly tokens: Token[]) {}

  entries(): Entry[] {
    const top: Entry = { line: 1, level: 0, conditions: [], members: [] };
    const open = [top];
    while (this.word !== '') {
      if (this.take('.')) continue;
      if (this.word === 'COPY') throw this.fault('COPY is not supported; put the text of that copybook in its place');
      const { line } = this.tokens[this.at] as Token;
      const isLevel = (word: string) => /^(?:0?[1-9]|[1-4]\d|66|77|88)$/.test(word);
      const level = Number(this.expect(isLevel, 'a level number'));
      if (level === 88) this.condition(open.at(-1) as Entry);
      else if (level === 66) this.renames();
      else {
        const entry = this.entry(line, level);
        if (level > MAX_LEVEL) open.splice(1);
        else {
          while ((open.at(-1) as Entry).level >= level) open.pop();
          (open.at(-1) as Entry).members.push(entry);
          open.push(entry);
        }
      }
      this.expect((word) => word === '.', 'a period');
    }
    if (top.members.length === 0) throw new CopybookError(1, 'it describes no record');
    return top.members;
  }

  /** The next word in upper case, with COMPUTATIONAL in its short form. Empty at the end. */
  private get word(): string {
    return (this.tokens[this.at]?.text ?? '').toUpperCase().replace(/^COMPUTATIONAL(?=$|-.$)/, 'COMP');
  }

  private get isName(): boolean {
    const { word } = this;
    return NAME.test(word) && !CLAUSE.test(word) && !OTHER_USAGE.test(word) && !(word in USAGES);
  }

  private take(...words: string[]): boolean {
    const found = words.includes(this.word);
    if (found) this.at++;
    return found;
  }

  /** Gives the word as it is written. */
  private expect(test: (word: string) => boolean, what: string): string {
    const text = this.tokens[this.at]?.text;
    if (text?.includes('\ufffd')) throw this.fault('it is not UTF-8 text; save it as UTF-8');
    if (text === undefined || !test(this.word)) {
      throw this.fault(`${what} is expected, and ${text === undefined ? 'the file ends' : `${quoted(text)} is there`}`);
    }
    this.at++;
    return text;
  }

  private fault(message: string): CopybookError {
    return new CopybookError((this.tokens[this.at] ?? this.tokens.at(-1))?.line ?? 1, message);
  }

  private name(): string {
    return this.expect(() => this.isName, 'a name');
  }

  private qualifiedName(): string[] {
    const names = [this.name()];
    while (this.take('OF', 'IN')) names.push(this.name());
    return names;
  }

  private wholeNumber(): number {
    return Number(this.expect((word) => /^\d+$/.test(word), 'a whole number'));
  }

  private literal(): NonNullable<Entry['value']> {
    const all = this.take('ALL');
    return { all, text: this.expect((word) => LITERAL.test(word) || CONSTANT.test(word), 'a literal or a period') };
  }

  private condition(owner: Entry): void {
    this.name();
    this.expect((word) => /^VALUES?$/.test(word), 'VALUE');
    this.take('IS', 'ARE');
    do owner.conditions.push(this.take('THRU', 'THROUGH') ? 'THRU' : this.literal().text);
    while (!['.', 'WHEN', 'FALSE'].includes(this.word));
    if (this.word === '.') return;
    for (const word of ['WHEN', 'SET', 'TO', 'FALSE', 'IS']) this.take(word);
    this.literal();
  }

  private renames(): void {
    this.name();
    this.expect((word) => word === 'RENAMES', 'RENAMES');
    this.qualifiedName();
    if (this.take('THRU', 'THROUGH')) this.qualifiedName();
  }

  private entry(line: number, level: number): Entry {
    const name = !this.take('FILLER') && this.isName ? this.name() : undefined;
    const entry: Entry = { line, level, name, conditions: [], members: [] };
    while (this.word !== '.') {
      const clause = this.clause(entry);
      const repeated = Object.keys(clause).find((key) => key in entry);
      if (repeated) throw this.fault(`the entry has its ${repeated} twice; a period may be missing`);
      Object.assign(entry, clause);
    }
    return entry;
  }

  private clause(entry: Entry): Partial<Entry> {
    if (this.take('PIC', 'PICTURE')) {
      this.take('IS');
      return { picture: this.expect((word) => word !== '.', 'a picture').toUpperCase() };
    }
    if (this.take('VALUE', 'VALUES')) {
      this.take('IS', 'ARE');
      return { value: this.literal() };
    }
    if (this.take('REDEFINES')) return { redefines: this.name() };
    if (this.take('OCCURS')) return { occurs: this.occurs() };
    if (this.take('SIGN') || ['LEADING', 'TRAILING'].includes(this.word)) return { sign: this.sign() };
    if (this.take('JUST', 'JUSTIFIED')) {
      this.take('RIGHT');
      return { justified: true };
    }
    if (this.take('SYNC', 'SYNCHRONIZED')) {
      this.take('LEFT', 'RIGHT');
      return { synchronized: true };
    }
    if (this.take('BLANK')) {
      this.take('WHEN');
      this.expect((word) => /^ZERO(E?S)?$/.test(word), 'ZERO');
      return { blankWhenZero: true };
    }
    if (entry.occurs && this.take('DEPENDING')) {
      this.take('ON');
      entry.occurs.dependingOn = this.qualifiedName();
    } else if (this.take('ASCENDING', 'DESCENDING', 'INDEXED')) {
      for (const word of ['KEY', 'IS', 'BY']) this.take(word);
      while (this.isName) this.name();
    } else if (!this.take('USAGE', 'IS', 'EXTERNAL', 'GLOBAL')) return { usage: this.usage() };
    return {};
  }

  private occurs(): Entry['occurs'] {
    const least = this.wholeNumber();
    const most = this.take('TO') ? this.wholeNumber() : least;
    this.take('TIMES');
    if (most < Math.max(least, 1)) throw this.fault('OCCURS allows no entry');
    return { most };
  }

  private sign(): Entry['sign'] {
    this.take('IS');
    const leading = this.word === 'LEADING';
    this.expect((word) => leading || word === 'TRAILING', 'LEADING or TRAILING');
    const separate = this.take('SEPARATE');
    this.take('CHARACTER');
    return { leading, separate };
  }

  private usage(): Usage {
    const { word } = this;
    const usage = USAGES[word];
    if (!usage && OTHER_USAGE.test(word)) {
      throw this.fault(`${word} is not supported; to pass over the field, make it a FILLER PIC X(n) of its size`);
    }
    this.expect(() => usage !== undefined, 'a clause that is supported, or a period,');
    return usage as Usage;
  }
}
