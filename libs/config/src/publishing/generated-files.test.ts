import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { parseConfig } from '../load';
import { generatedFiles } from './generated-files';

const root = join(__dirname, '../../../..');
const files = generatedFiles();
const isValid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(files['millrace.schema.json']));
const withDestination = (settings) => parse(`routes: { r: { from: [{ http: {} }], to: { d: { ${settings} } } } }`);

test.each(Object.keys(files))('%s is up to date (npm run generate)', (name) => {
  expect(readFileSync(join(root, name), 'utf8')).toBe(files[name]);
});

test('every setting in the reference has a meaning', () => {
  expect(files['docs/configuration.md'].split('\n').filter((line) => /\| +\|$/.test(line))).toEqual([]);
});

test("the reference's example is valid", () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(files['docs/configuration.md']);
  expect(parseConfig(example, 'millrace.yaml').warnings).toEqual([]);
});

test.each(
  readdirSync(join(root, 'examples'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name),
)('an editor accepts examples/%s', (name) => {
  isValid(parse(readFileSync(join(root, 'examples', name, 'millrace.yaml'), 'utf8'), { merge: true }));
  expect(isValid.errors).toBeNull();
});

test.each([
  ["batch: { count: '${N}' }, order: '${ORDER}'", true],
  ['write: { compress: gzip }, map: { a: 1 }', true],
  ['batch: { count: many }', false],
  ['batch: { windw: 1m }', false],
  ['write: { format: ndjson, wrap: a }', false],
])('for an editor, { %s } is valid: %s', (settings, valid) => {
  expect(isValid(withDestination(`${settings}, folder: { path: out }`))).toBe(valid);
});
