import { connectors, type Connector } from '#connectors';
import { alternatives, type Shape } from '../json-schema';
import { documentedShape } from './editor-schema';

const INTRODUCTION = `# Configuration

<!-- Written by \`npm run generate\` from libs/config/src. Edit the schema there, not this page. -->

One YAML file, \`millrace.yaml\` by default, describes every route. \`millrace check\` lists each mistake in it with its
line. For completion in an editor, start the file with \`# yaml-language-server: $schema=\` and the path of
[millrace.schema.json](../millrace.schema.json).

\`\`\`yaml
routes:
  orders:
    from:
      - folder: { path: inbox }
      - http: {}
    read: { format: ndjson }
    to:
      warehouse:
        key: region
        batch: { count: 1000, window: 10m }
        folder: { path: outbox }
\`\`\`

## Values

| Kind | Written as |
| --- | --- |
| duration | A number and \`ms\`, \`s\`, \`m\`, \`h\` or \`d\`: \`250ms\`, \`10m\`, \`7d\`. |
| size | Bytes, or a number and \`kB\`, \`MB\`, \`GB\`, \`KiB\`, \`MiB\` or \`GiB\`: \`4096\`, \`20MB\`, \`256MiB\`. |
| rate | \`600/m\`, \`1/2s\`: no more than that many in any such period. |
| path | A local file or folder. A relative path starts at the configuration file. |
| expression | [JSONata](https://jsonata.org) over the item. A constant text needs both kinds of quotes: \`'"H"'\`. |

- The name of a route or destination is a letter, then letters, digits, \`_\` and \`-\`, at most 64 in all.
- An unknown setting is an error. Anchors, aliases and \`<<\` can share settings between routes, and top-level keys
  that start with \`x-\` are a place for anchors.
- Put single quotes around a value that holds \`{\`, \`[\`, \`*\`, \`: \` or \` #\`, and within \`{ }\` around one that holds a
  comma. That covers most templates, globs and longer expressions.

## Variables

Variables are filled in after the YAML is parsed, so their content never needs escaping. They can give text, numbers
and booleans.

| Form | Gives |
| --- | --- |
| \`\${NAME}\` | The variable. It is an error if it is not set. |
| \`\${NAME:-text}\` | The variable, or \`text\` if it is unset or empty. |
| \`\${NAME:-}\` | The variable, or, as a whole value, leaves the setting unset. |
| \`\${each.column}\` | A cell, in [a route that is made for each row](partners.md). It takes a default in the same way. |
| \`$\${\` | The two characters \`\${\`. |
`;

const KINDS: Record<string, string> = { string: 'text', integer: 'whole number', object: 'settings' };

const code = (value: unknown) => `\`${typeof value === 'string' && value.trim() ? value : JSON.stringify(value)}\``;
const cell = (text: string) => text.replaceAll('|', '\\|').replace(/\s+/g, ' ');
const listed = (names: string[]) => new Intl.ListFormat('en-GB').format(names.map(code));
const kindsWith = (has: (connector: Connector) => unknown) => connectors.filter(has).map(({ kind }) => kind);
const pick = (shapes: Record<string, Shape>, keep: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(shapes).filter(([name]) => keep(name)));

class Reference {
  readonly root = documentedShape();

  /** The shape that holds the settings of `shape`'s entries, if it is a list or a map by name. */
  private entries({ items, additionalProperties }: Shape): Shape | undefined {
    return items ?? (typeof additionalProperties === 'object' ? additionalProperties : undefined);
  }

  /** The shape within any lists and maps by name, and the path that leads to its settings. */
  private innermost(shape: Shape, step = ''): [Shape, string] {
    const entries = this.entries(shape);
    return entries ? this.innermost(entries, step + (shape.items ? '[]' : '.<name>')) : [shape, `${step}.`];
  }

  inner(shape: Shape, name: string): Shape {
    const found = shape.properties?.[name];
    if (!found) throw new Error(`the schema has no setting ${name}`);
    return this.entries(found) ?? found;
  }

  private kind(shape: Shape): string {
    if (shape.title) return shape.title;
    const kinds = alternatives(shape, this.root).flatMap((option) => {
      const values = 'const' in option ? [option.const] : option.enum;
      if (values) return values.map(code);
      const entries = this.entries(option);
      if (entries) return option.items ? `list of ${this.kind(entries)}` : `${this.kind(entries)} by name`;
      return option.title ?? [option.type ?? 'any'].flat().map((type) => KINDS[type] ?? type);
    });
    return [...new Set(kinds)].join(', ');
  }

  /** A row for each setting and those below it. Settings in `apart` have a section of their own. */
  private rows(shape: Shape, prefix: string, apart: string[], seen: Map<string, string>): string[] {
    const options = alternatives(shape, this.root).filter(({ properties }) => properties);
    const rows = options.flatMap(({ properties = {}, required = [] }) =>
      Object.entries(properties).flatMap(([name, setting]) => {
        const path = prefix + name;
        const hasDefault = setting.default !== undefined && typeof setting.default !== 'object';
        const preset = hasDefault ? code(setting.default) : required.includes(name) ? 'required' : '';
        const row = (meaning = '') => `| ${[code(path), this.kind(setting), preset, meaning].map(cell).join(' | ')} |`;
        if (apart.includes(path)) return row(setting.description);

        const [below, step] = this.innermost(setting);
        // A group of `fields` has `fields` of its own, and is still the same shape.
        const identity = JSON.stringify(
          alternatives(below, this.root).map(
            ({ properties }) => properties && pick(properties, (key) => key !== 'fields'),
          ),
        );
        if (!identity.includes('{')) return row(setting.description);
        const twin = seen.get(identity);
        if (twin) return row(`${setting.description ?? ''} Settings as for ${code(twin)}.`);
        seen.set(identity, path);
        return [row(setting.description), ...this.rows(below, path + step, apart, seen)];
      }),
    );
    return [...new Set(rows)];
  }

  table(shape: Shape, apart: string[] = []): string {
    const rows = this.rows(shape, '', apart, new Map());
    if (rows.length === 0) return 'It has no settings of its own.';
    return ['| Setting | Value | Default | Meaning |', '| --- | --- | --- | --- |', ...rows].join('\n');
  }

  /** What all of `shapes` have in common comes first and once, then each one's own settings. */
  kinds(shapes: Record<string, Shape>, heading: (name: string) => string): string {
    const all = Object.values(shapes);
    const [first = {}] = all;
    const same = (name: string) =>
      all.every(({ properties }) => JSON.stringify(properties?.[name]) === JSON.stringify(first.properties?.[name]));
    const own = Object.entries(shapes).map(([name, shape]) => {
      const properties = pick(shape.properties ?? {}, (setting) => setting !== 'format' && !same(setting));
      const description = shape.properties?.format?.description ?? shape.description ?? '';
      return `### ${heading(name)}\n\n${description}\n\n${this.table({ ...shape, properties })}`;
    });
    return [this.table({ ...first, properties: pick(first.properties ?? {}, same) }), ...own].join('\n\n');
  }

  formats(union: Shape, verb: string): string {
    const byName = alternatives(union, this.root).map(
      (shape) => [String(shape.properties?.format?.const), shape] as const,
    );
    return this.kinds(Object.fromEntries(byName), (name) => `${verb} ${code(name)}`);
  }
}

/** The text of `docs/configuration.md`. */
export function referencePage(): string {
  const page = new Reference();
  const route = page.inner(page.root, 'routes');
  const source = page.inner(route, 'from');
  const destination = page.inner(route, 'to');
  const [mailboxes, pushing] = [kindsWith(({ mailbox }) => mailbox), kindsWith(({ push }) => push)];
  const targets = kindsWith(({ target }) => target);
  const fileTargets = kindsWith(({ target, places }) => target && places);
  const otherTargets = targets.filter((kind) => !fileTargets.includes(kind));
  const only = (shape: Shape, kinds: string[]) => pick(shape.properties ?? {}, (name) => kinds.includes(name));
  const section = (heading: string, shape: Shape) => [`### ${heading}`, shape.description, page.table(shape)];
  return [
    INTRODUCTION,
    '## Top level',
    page.table(page.root, ['routes']),
    '## A route',
    page.table(route, ['from', 'read', 'to']),
    '## Sources',
    `Each entry of \`from\` is one of ${listed([...pushing, ...mailboxes])}. The mailboxes, ${listed(mailboxes)}, share these settings:`,
    page.kinds(only(source, mailboxes), (name) => `From ${code(name)}`),
    ...pushing.flatMap((kind) => section(`From ${code(kind)}`, page.inner(source, kind))),
    '## A destination',
    `It has exactly one of ${listed(targets)}.`,
    page.table(destination, ['write', ...targets]),
    '## Receivers',
    `${listed(fileTargets)} share these settings:`,
    page.kinds(only(destination, fileTargets), (name) => `To ${code(name)}`),
    ...otherTargets.flatMap((kind) => section(`To ${code(kind)}`, page.inner(destination, kind))),
    '## Reading',
    '`read.format` chooses one of the formats below. All of them take these settings:',
    page.formats(page.inner(route, 'read'), 'Read'),
    '## Writing',
    '`write.format` chooses one of the formats below. All of them take these settings:',
    page.formats(page.inner(destination, 'write'), 'Write'),
  ].join('\n\n');
}
