const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-([^}]*))?\}|(?=\s*[A-Za-z_]))/g;

export interface Substitution {
  text: string;
  /** Whether the text named any variable. */
  used: boolean;
  errors: string[];
}

/** Fills in `${NAME}` and `${NAME:-default}`, as a shell does. `$${` stands for `${`. A variable's value is only text. */
export function substitute(written: string, env: NodeJS.ProcessEnv): Substitution {
  const errors: string[] = [];
  let used = false;
  const text = written.replace(REFERENCE, (reference, name: string | undefined, fallback: string | undefined) => {
    if (reference === '$${') return '${';
    used = true;
    if (name === undefined || fallback?.includes('${')) {
      errors.push('has a ${ that is neither ${NAME} nor ${NAME:-default}. Write $${ for those two characters.');
      return reference;
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (fallback !== undefined) return value || fallback;
    if (value === undefined)
      errors.push(`needs the variable ${name}, which is not set. Set it, or write \${${name}:-default}.`);
    return value ?? reference;
  });
  return { text, used, errors };
}
