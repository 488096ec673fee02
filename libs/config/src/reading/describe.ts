import { pathText, type Problem } from '#settings';
import type { WrittenFile } from './written-file';

const MAX_SHOWN = 100;
/** Where more rows than this fail at one setting, each in other words, the mistake is likely not theirs. */
const MAX_WORDINGS = 5;
const MAX_ROWS_NAMED = 5;

type Placed = Problem & { offset: number };

function grouped<T>(all: T[], keyOf: (one: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>();
  for (const one of all) {
    const key = keyOf(one);
    const group = groups.get(key);
    if (group) group.push(one);
    else groups.set(key, [one]);
  }
  return [...groups.values()];
}

/** The problems that share a line of the report: those that several rows have at one setting. */
function alike(problems: Placed[]): Placed[][] {
  const bySetting = grouped(problems, (problem) => {
    const { row, offset, path, warning } = problem;
    return row ? JSON.stringify([row.template, offset, path.length, Boolean(warning)]) : problem;
  });
  return bySetting.flatMap((atSetting) => {
    const wordings = grouped(atSetting, ({ message }) => message);
    return wordings.length > MAX_WORDINGS ? [atSetting] : wordings;
  });
}

function rowsText(group: Placed[]): string {
  const [first, ...others] = new Set(group.map(({ row }) => row?.number));
  if (first === undefined) return '';
  const more = others.length > MAX_ROWS_NAMED ? ` and ${others.length - MAX_ROWS_NAMED} more` : '';
  const also =
    others.length > 0
      ? `; also ${others.length > 1 ? 'rows' : 'row'} ${others.slice(0, MAX_ROWS_NAMED).join(', ')}${more}`
      : '';
  return ` (row ${first} of ${group[0]?.row?.file}${also})`;
}

/** One line for each problem, in the order of the files. */
export function describeProblems(written: WrittenFile, problems: Problem[]): string[] {
  const placed = problems
    .map((problem) => ({
      ...problem,
      offset: written.offsetOf(problem),
      row: problem.row ?? written.rowAt(problem.path),
    }))
    .sort((a, b) => a.offset - b.offset);
  const lines = alike(placed).map((group) => {
    const { offset, path, message, warning } = group[0] as Placed;
    const { file, line, col } = written.sources.position(offset);
    const follows = /^(must|is|has|needs|names|can|cannot|would|applies|unlocks|gives|reads|holds|writes|takes) /.test(
      message,
    );
    const subject = path.length > 0 ? `${pathText(path)}${follows ? '' : ':'} ` : follows ? 'The file ' : '';
    return `${file}:${line}:${col}: ${warning ? 'warning: ' : ''}${subject}${message}${/[.?]$/.test(message) ? '' : '.'}${rowsText(group)}`;
  });
  const distinct = [...new Set(lines)];
  const hidden = distinct.length - MAX_SHOWN;
  return hidden > 0 ? [...distinct.slice(0, MAX_SHOWN), `${written.sources.file}: and ${hidden} more.`] : distinct;
}
