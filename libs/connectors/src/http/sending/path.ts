import { ItemError } from '#core';

/**
 * Gives the path and query of `url` with each `{name}` filled. Throws an ItemError for values that would make the
 * request reach another resource than the one meant.
 */
export function pathTemplate(url: URL, names: string[]): (values?: Record<string, string>) => string {
  const plain = url.pathname + url.search;
  if (names.length === 0) return () => plain;
  const placeholder = new RegExp(`(?:\\{|%7B)(${names.join('|')})(?:\\}|%7D)`, 'g');
  const segments = url.pathname.split('/');
  return (values = {}) => {
    const fill = (template: string) =>
      template.replace(placeholder, (_, name: string) => {
        const value = values[name];
        if (!value?.isWellFormed()) throw new ItemError(`params.${name} is not text that a URL can hold.`);
        return encodeURIComponent(value);
      });
    const filled = segments.map((segment) => {
      const text = fill(segment);
      if (text === segment || !/^\.{0,2}$/.test(text)) return text;
      const part = segment.replace(placeholder, '{$1}');
      throw new ItemError(`${part} in url would be "${text}", which leads to another address. Nothing was sent.`);
    });
    return filled.join('/') + fill(url.search);
  };
}
