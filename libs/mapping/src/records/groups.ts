import { andThen, mapInTurn, stringifyJson, type Eventually, type Value } from '#core';
import { compileExpression } from '#expressions';

export function areSame(one: Value | undefined, other: Value | undefined): boolean {
  return one === other || (one !== undefined && other !== undefined && stringifyJson(one) === stringifyJson(other));
}

/** Makes an item `{ key, rows }` of each stretch of typed rows for which `source` gives one value. */
export function compileGroups(source: string): (rows: Value[], header: Value | undefined) => Eventually<Value[]> {
  const { value } = compileExpression(source);

  function cut(rows: Value[], keys: Value[]): Value[] {
    const groups: { key: Value; rows: Value[] }[] = [];
    keys.forEach((key, at) => {
      const [latest, row] = [groups.at(-1), rows[at] as Value];
      if (latest && areSame(latest.key, key)) latest.rows.push(row);
      else groups.push({ key, rows: [row] });
    });
    return groups;
  }

  return (rows, header) =>
    andThen(
      mapInTurn(rows, (root) => value(root, { root, file: { header } })),
      (keys) => cut(rows, keys),
    );
}
