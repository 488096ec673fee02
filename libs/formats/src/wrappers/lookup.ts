import { wrappers } from './registry';
import type { Wrapper } from './wrapper';

/** The `read` or `write` of a route. */
interface Settings {
  format: string;
  compress?: unknown;
}

/** The one that `compress` names. */
export function wrapperNamed({ compress }: Settings): Wrapper | undefined {
  return compress === undefined ? undefined : wrappers.find(({ name }) => name === compress);
}

/** For reading. A file's name decides only where the route says nothing, and never for content that is passed on unread. */
export function wrapperOfFile(read: Settings, fileName: string): Wrapper | undefined {
  if (read.compress || read.format === 'raw' || fileName === '') return wrapperNamed(read);
  const name = fileName.toLowerCase();
  return wrappers.find(({ extension }) => name.endsWith(`.${extension}`));
}

/** `head` has a character for each byte. */
export function wrapperOfContent(head: string): Wrapper | undefined {
  return wrappers.find((wrapper) => wrapper.recognizes(head));
}

/** What a wrapper adds to a file's name, with its dot. */
export function suffixOf(wrapper: Wrapper | undefined): string {
  return wrapper ? `.${wrapper.extension}` : '';
}
