export const PLACEHOLDER = /\{([^{}]*)\}/g;

/** The names between braces in a template for a file name or a URL. */
export function placeholders(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);
}
