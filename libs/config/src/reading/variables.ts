const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-([^}]*))?\}|(?=\s*[A-Za-z_]))/g;

export interface Substitution {
  /** An unset variable gives `unset-` and its name. */
  text: string;
  /** The text with `${NAME}` in place of each variable's value. */
  shown: string;
  /** The variables that the text names. */
  variables: string[];
  /** Those of them that are not set, and have no default. */
  unset: string[];
  errors: string[];
}

/** Fills in `${NAME}` and `${NAME:-default}`, as a shell does. `$${` stands for `${`. A variable's value is only text. */
export function substitute(written: string, env: NodeJS.ProcessEnv): Substitution {
  const found: Substitution = { text: written, shown: written, variables: [], unset: [], errors: [] };
  if (!written.includes('${')) return found;
  found.shown = written.replace(REFERENCE, (reference, name?: string) => (name ? `\${${name}}` : reference));
  found.text = written.replace(
    REFERENCE,
    (reference, name: string | undefined, fallback: string | undefined, at: number) => {
      if (reference === '$${') return '${';
      if (name === undefined || fallback?.includes('${')) {
        found.errors.push(
          written.startsWith('${each.', at)
            ? 'names a cell with ${each...}, which only a route with "each: TABLE" can do.'
            : 'has a ${ that is neither ${NAME} nor ${NAME:-default}. Write $${ for those two characters.',
        );
        return reference;
      }
      found.variables.push(name);
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (fallback !== undefined) return value || fallback;
      if (value === undefined) found.unset.push(name);
      return value ?? `unset-${name}`;
    },
  );
  return found;
}
