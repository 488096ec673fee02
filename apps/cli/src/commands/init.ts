import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { errorText, FatalError, UsageError } from '#core';
import { columns, parseCommandLine } from '../options';
import { readFiles } from '../route-test/files';

const usage = {
  name: 'init',
  description:
    'Writes a starter into DIR, or the current folder: a route from SAP IDocs to an EBCDIC file for an AS/400, with\nsample input in its inbox, and a route test. It replaces no file.',
  operands: ['[DIR]'],
  options: {},
  examples: ['millrace init my-gateway'],
} as const;

/** Contents by path within the new folder. */
function starterFiles(): Map<string, Buffer | string> {
  const root = dirname(require.resolve('#package'));
  const example = join(root, 'examples', 'idoc-to-as400');
  const config = readFileSync(join(example, 'millrace.yaml'), 'utf8');
  const files = new Map<string, Buffer | string>([
    ['millrace.yaml', config.replace('../../millrace.schema.json', './millrace.schema.json')],
    ['millrace.schema.json', readFileSync(join(root, 'millrace.schema.json'))],
  ]);
  for (const name of readdirSync(join(example, 'samples'))) {
    const sample = readFileSync(join(example, 'samples', name));
    files.set(join('samples', name), sample).set(join('inbox', name), sample);
  }
  for (const [path, content] of readFiles(join(example, 'tests'))) files.set(join('tests', path), content);
  return files;
}

const shellWord = (word: string) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export async function main(args: string[]): Promise<number> {
  const [folder = '.'] = parseCommandLine(usage, args).operands;
  const files = [...starterFiles()].map(([name, content]) => [join(folder, name), content] as const);
  const [taken] = files.find(([path]) => existsSync(path)) ?? [];
  if (taken) throw new UsageError(`${taken} exists, so nothing was written. Name a new folder: millrace init DIR`);
  try {
    for (const [path, content] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content, { flag: 'wx' });
    }
  } catch (error) {
    throw new FatalError(`The starter cannot be written to ${folder}: ${errorText(error)}`);
  }
  const elsewhere = relative('.', resolve(folder)) !== '';
  console.log(`Wrote:\n${files.map(([path]) => `  ${path}`).join('\n')}

Next${elsewhere ? `, after cd ${shellWord(folder)}` : ''}:
${columns([
  ['millrace run --once', 'Turn the IDocs in inbox into AS/400 files in outbox, and exit'],
  ['millrace run', 'Keep running, with the console at http://127.0.0.1:7400'],
  ['millrace check', 'Validate millrace.yaml after a change'],
  ['millrace test', 'Compare what the route makes of the samples with tests/*/expected'],
])}`);
  return 0;
}
