import { z } from 'zod';
import { isFields, ownField, type Fields, type Value } from '#core';
import { failedAt } from '../faults';
import { TAG } from './segment';

/** The standards' deepest loops have about ten levels. */
const MAX_DEPTH = 20;

/** By the tag of its first segment, a loop's other members: tags, and loops within it. */
export interface Loops {
  [first: string]: (string | Loops)[];
}

/** The tags that belong to a loop. One that starts a loop within it leads to that loop's members. */
type Members = Map<string, Members | undefined>;

type Report = (path: (string | number)[], message: string) => void;

function checkLoops(loops: object, path: (string | number)[], report: Report): void {
  if (path.length > 2 * MAX_DEPTH) return report(path, `loops can be nested ${MAX_DEPTH} deep at most`);
  for (const [first, members] of Object.entries(loops)) {
    if (!TAG.test(first)) report([...path, first], "must be named by its first segment's tag, such as N1");
    else if (!Array.isArray(members)) report([...path, first], 'must be a list of tags, such as [N3, N4]');
    else members.forEach((member, at) => checkMember(member as Value, first, [...path, first, at], report));
  }
}

function checkMember(member: Value, first: string, path: (string | number)[], report: Report): void {
  if (isFields(member)) checkLoops(member, path, report);
  else if (typeof member !== 'string' || !TAG.test(member))
    report(path, "must be a segment's tag, such as N3, or a loop, such as { N1: [N3, N4] }");
  if (member === first || (isFields(member) && Object.hasOwn(member, first)))
    report(path, `must be left out, since the next ${first} starts the loop again`);
}

export const loopsSetting = z
  .record(z.string(), z.array(z.unknown(), 'must be a list of tags, such as [N3, N4]'))
  .superRefine((loops, context) =>
    checkLoops(loops, [], (path, message) => context.addIssue({ code: 'custom', path, message })),
  )
  .optional()
  .describe('Segments that belong together, such as `{ N1: [N3, N4] }`. They go into the `segments` of the first.');

function membersOf(listed: (string | Loops)[]): Members {
  const members: Members = new Map(listed.filter((one) => typeof one === 'string').map((tag) => [tag, undefined]));
  for (const loops of listed.filter((one) => typeof one !== 'string')) {
    for (const [first, inner] of Object.entries(loops)) members.set(first, membersOf(inner));
  }
  return members;
}

/** Gives a function that moves each segment into the innermost open loop that lists it. That ends the loops within. */
export function nester(loops: Loops): (segments: Fields[]) => Fields[] {
  const outermost = membersOf([loops]);
  return (segments) => {
    const top = { members: outermost, segments: [] as Fields[] };
    const open: (typeof top)[] = [];
    let loop = top;
    for (const segment of segments) {
      const tag = segment.tag as string;
      while (loop !== top && !loop.members.has(tag)) loop = open.pop() as typeof top;
      loop.segments.push(segment);
      const members = loop.members.get(tag);
      if (!members) continue;
      open.push(loop);
      loop = { members, segments: [] };
      segment.segments = loop.segments;
    }
    return top.segments;
  };
}

/** Visits segments in the order in which they are written, and gives their number. An error names the entry. */
export function forEachSegment(listed: Value, visit: (segment: Value) => void): number {
  const segments = Array.isArray(listed) ? listed : [listed];
  let count = segments.length;
  segments.forEach((segment, index) => {
    try {
      visit(segment);
      const members = isFields(segment) ? ownField(segment, 'segments') : undefined;
      if (members != null) count += forEachSegment(members, visit);
    } catch (error) {
      throw failedAt(`entry ${index + 1} of "segments"`, error);
    }
  });
  return count;
}
