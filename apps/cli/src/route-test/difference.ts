import type { Route } from '#config';
import { encodingNamed, fixedFieldAt, type WriteSettings } from '#formats';
import type { Files } from './files';
import { SUMMARY_FILE } from './outcome';

/** Characters or bytes that are shown on each side of a difference. */
const CONTEXT = 40;
const HEX_BYTES = 16;

function firstDifference(expected: ArrayLike<unknown>, actual: ArrayLike<unknown>): number {
  let at = 0;
  while (at < expected.length && expected[at] === actual[at]) at++;
  return at;
}

function sideBySide<T>(place: string, expected: T, actual: T, show: (side: T) => string): string {
  return `${place}\n  expected: ${show(expected)}\n  actual:   ${show(actual)}`;
}

function textDifference(expected: string, actual: string): string {
  const at = firstDifference(expected, actual);
  const before = expected.slice(0, at).split('\n');
  const column = (before.at(-1) as string).length;
  return sideBySide(`line ${before.length}, column ${column + 1}`, expected, actual, (text) => {
    const [rest = ''] = /^[^\n]*\n?/.exec(text.slice(at, at + CONTEXT)) ?? [];
    const excerpt = JSON.stringify(text.slice(at - Math.min(column, CONTEXT), at) + rest);
    return at < text.length ? excerpt : `${excerpt} and the end of the file`;
  });
}

function contentDifference(expected: Buffer, actual: Buffer, write: WriteSettings | undefined): string {
  const at = firstDifference(expected, actual);
  const field = write?.format === 'fixed' && fixedFieldAt(write, at < actual.length ? actual : expected, at);
  if (field) return sideBySide(`${field.place}, byte ${at + 1} of the file`, expected, actual, field.show);
  const { decode } = encodingNamed(typeof write?.encoding === 'string' ? write.encoding : 'utf-8');
  const [expectedText, actualText] = [decode(expected), decode(actual)];
  if (expectedText !== undefined && actualText !== undefined) return textDifference(expectedText, actualText);
  return sideBySide(
    `byte ${at + 1}`,
    expected,
    actual,
    (bytes) => bytes.toString('hex', at, at + HEX_BYTES) || 'the end of the file',
  );
}

/** The lines that only one side has, if there are any. */
function summaryDifference(expected: Buffer, actual: Buffer): string {
  const only = (mark: string, side: Buffer, other: Buffer) => {
    const others = new Set(other.toString().split('\n'));
    return side
      .toString()
      .split('\n')
      .flatMap((line) => (others.has(line) ? [] : `\n  ${mark} ${line}`));
  };
  const lines = [...only('expected:', expected, actual), ...only('actual:  ', actual, expected)];
  return lines.length > 0 ? `these lines differ${lines.join('')}` : contentDifference(expected, actual, undefined);
}

/** One text for each file that differs. */
export function differences(route: Route, expected: Files, actual: Files): string[] {
  return [...new Set([SUMMARY_FILE, ...actual.keys(), ...expected.keys()])].flatMap((path) => {
    const [wanted, made] = [expected.get(path), actual.get(path)];
    if (!wanted) return `${path}: it was made, but is not expected`;
    if (!made) return `${path}: it is expected, but was not made`;
    if (path === SUMMARY_FILE) {
      // An editor or a checkout may have changed its line ends, which mean nothing here.
      const lines = Buffer.from(`${wanted.toString().replaceAll('\r\n', '\n').trim()}\n`);
      return lines.equals(made) ? [] : `${path}: ${summaryDifference(lines, made)}`;
    }
    if (wanted.equals(made)) return [];
    const destination = route.to.find(({ name }) => path.startsWith(`${name}/`) || path.startsWith(`${name}.held/`));
    return `${path}: ${contentDifference(wanted, made, destination?.write)}`;
  });
}
