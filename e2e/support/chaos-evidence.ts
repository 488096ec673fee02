import fs from 'node:fs';
import path from 'node:path';

/** The folder of a failed seed stays, but CI keeps only the output. So that gets the violations, faults and errors. */
export function evidenceOfFailures(output) {
  const summaryOf = ([, evidence]) => {
    const read = (name) => fs.readFileSync(path.join(evidence, name), 'utf8');
    const violations = fs.existsSync(path.join(evidence, 'violations.txt')) && read('violations.txt');
    if (!violations) return [];
    const { faults, status } = JSON.parse(read('record.json'));
    const errorsIn = (name) => read(name).match(/^.*"level":"?(warn|error|fatal|[456]0).*$|^[^{\n].*$/gm) ?? [];
    const logs = fs.readdirSync(evidence).filter((name) => name.endsWith('.log'));
    return [
      `Evidence in ${evidence}:`,
      ...violations.split('\n').slice(0, 100),
      ...[...faults, ...status].map((entry) => JSON.stringify(entry)),
      ...logs.flatMap((name) => [name, ...errorsIn(name).slice(-20)]),
    ].map((line) => line.slice(0, 1500));
  };
  return [...output.matchAll(/evidence: (.*)$/gm)].flatMap(summaryOf).join('\n');
}
