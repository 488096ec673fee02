import type { CompletenessTest, Sample } from '../detection/sample';

/** Follows JSON text, to tell whether its last bracket or string has been closed. */
class Brackets {
  private depth = 0;
  private inString = false;
  private escaped = false;
  private last = 0;

  get areClosed(): boolean {
    return this.depth <= 0 && !this.inString && [0x7d, 0x5d, 0x22].includes(this.last);
  }

  push(text: string): this {
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.escaped) this.escaped = false;
      else if (code === 0x22) this.inString = !this.inString;
      else if (this.inString) this.escaped = code === 0x5c;
      else if (code === 0x7b || code === 0x5b) this.depth++;
      else if (code === 0x7d || code === 0x5d) this.depth--;
      if (code > 0x20) this.last = code;
    }
    return this;
  }
}

export const endsValue = async (sample: Sample) => sample.isScannable && (await sample.scan(new Brackets())).areClosed;

export const endsLineOrValue: CompletenessTest = (sample) => {
  const { endsLine, lastLine, tail } = sample;
  return endsLine || (lastLine === tail ? endsValue(sample) : new Brackets().push(lastLine).areClosed);
};
