import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { RouteRules } from '#batching';
import { passesUnmatched, type Route } from '#config';
import { UsageError } from '#core';
import { isEdi } from '#formats';
import { createMapper } from '#mapping';
import { loadCheckedConfig } from '../checked-config';
import { configOption, parseCommandLine } from '../options';
import { CASE_FILE, loadCase, type TestCase } from '../route-test/case';
import { differences } from '../route-test/difference';
import { readFiles, replaceFiles, type Files } from '../route-test/files';
import { outcomeOf } from '../route-test/outcome';
import { RouteSimulation } from '../route-test/simulation';
import { suggestion } from '../suggestion';
import { asText } from '../terminal';

const MOST_DIFFERENCES = 10;

const usage = {
  name: 'test',
  description:
    `Runs the route tests, or those named. Each is a folder under "tests" beside the configuration, with its input in\n${CASE_FILE} ` +
    'and its output in "expected". The clock is virtual, and no store, mailbox or receiver is touched.',
  operands: ['[NAME...]'],
  options: {
    config: configOption,
    update: { description: 'Replace the expected output by what the routes make now', short: 'u' },
  },
  examples: ['millrace test', 'millrace test late-order --update'],
} as const;

function caseNames(folder: string, asked: string[]): string[] {
  const entries = existsSync(folder) ? readdirSync(folder).sort() : [];
  const names = entries.filter((name) => existsSync(join(folder, name, CASE_FILE)));
  if (names.length === 0) {
    const first = join(folder, 'NAME', CASE_FILE);
    throw new UsageError(
      `There are no route tests. Write ${first} with "input: [{ file: SAMPLE }]", then run "millrace test --update".`,
    );
  }
  const caseless = entries.find((name) => !names.includes(name) && existsSync(join(folder, name, 'expected')));
  if (caseless) throw new UsageError(`${join(folder, caseless)} has expected output, but no ${CASE_FILE}.`);
  const unknown = asked.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new UsageError(`${folder} has no test "${unknown}".${suggestion(unknown, names)}`);
  return asked.length > 0 ? asked : names;
}

/** A case sends nothing to a partner, so on a route that expects acknowledgements, each is taken to match. */
async function run(testCase: TestCase, routes: Route[]): Promise<Files> {
  const { route } = testCase;
  const matches = isEdi(route.read) && !passesUnmatched(route, routes);
  const rules = new RouteRules(route, await createMapper(route));
  const simulation = new RouteSimulation(rules, matches ? () => Promise.resolve('matched') : undefined);
  await simulation.play(testCase);
  return outcomeOf(simulation);
}

function report(verdict: string, name: string, found: string[]): void {
  const more = found.length > MOST_DIFFERENCES ? [`and ${found.length - MOST_DIFFERENCES} more files`] : [];
  const lines = [...found.slice(0, MOST_DIFFERENCES), ...more].flatMap((text) => text.split('\n'));
  console.log([`${verdict} ${name}`, ...lines.map((line) => `  ${line}`)].map(asText).join('\n'));
}

export async function main(args: string[]): Promise<number> {
  const { options, operands } = parseCommandLine(usage, args);
  const config = await loadCheckedConfig(options.config, undefined, { readsTables: true });
  const folder = join(dirname(options.config), 'tests');
  const names = caseNames(
    folder,
    operands.map((operand) => basename(operand)),
  );
  const cases = names.map((name) => ({ name, testCase: loadCase(join(folder, name), config) }));

  let changed = 0;
  for (const { name, testCase } of cases) {
    const expectedFolder = join(folder, name, 'expected');
    const [expected, actual] = [readFiles(expectedFolder), await run(testCase, config.routes)];
    const found =
      expected.size > 0 ? differences(testCase.route, expected, actual) : [`${expectedFolder} had no files`];
    if (found.length > 0) changed++;
    if (found.length > 0 && options.update) replaceFiles(expectedFolder, actual);
    report(found.length === 0 ? 'ok' : options.update ? 'updated' : 'FAILED', name, found);
  }
  console.log(`\n${cases.length - changed} passed, ${changed} ${options.update ? 'updated' : 'failed'}.`);
  if (changed === 0 || options.update) return 0;
  console.log('If the new output is right, accept it with "millrace test --update".');
  return 1;
}
