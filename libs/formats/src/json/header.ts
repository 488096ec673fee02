import { parseJson, type Fields } from '#core';
import { Ancestors, MAX_HEADER_CHARACTERS } from '../ancestors';
import type { HeaderUse } from '../format';
import { detached } from '../text/text-stream';

/** Follows the objects on the way to the items, and keeps their other members. */
export class JsonHeader {
  private readonly ancestors: Ancestors;
  /** The member that is being read. Its `text` starts after the colon, and stops growing at the limit. */
  private member: { key: string; depth: number; text: string | undefined } | undefined;

  constructor(use: HeaderUse) {
    this.ancestors = new Ancestors(use);
  }

  enter(key: string): void {
    this.ancestors.enter(key);
  }

  leave(): void {
    this.ancestors.leave();
  }

  /** The key of a member off the path has been read, in the object at `depth`. */
  startMember(key: string, depth: number): void {
    this.member = { key, depth, text: undefined };
  }

  /** The scanner has checked `text` from `start` to `end`. `endedAt` is the depth at which that ended a value, if it did. */
  passed(text: string, start: number, end: number, endedAt: number | undefined): void {
    const { member } = this;
    if (!member) return;
    if (member.text === undefined) {
      if (text[start] === ':' && end === start + 1) member.text = '';
      return;
    }
    if (member.text.length <= MAX_HEADER_CHARACTERS) member.text += text.slice(start, end);
    if (endedAt !== member.depth) return;
    const { key, text: json } = member;
    this.member = undefined;
    this.ancestors.add(key, key.length + json.length, () => parseJson(detached(json)), 'replaces');
  }

  /** For the item that starts on `line`. */
  next(line: number): Fields | undefined {
    return this.ancestors.nextHeader(line);
  }
}
