import type { Api } from '#gateway';
import { asText, counted } from '../terminal';

/** Prints an answer as one line of JSON, or as the lines for a person. */
export function print(json: boolean, answer: unknown, lines: () => string[]): void {
  console.log(json ? asText(JSON.stringify(answer)) : lines().join('\n'));
}

/** Gives the exit status. */
export function printMended(json: boolean, mended: Api.Mended, done: string): number {
  const { refused, refusedCount } = mended;
  const untold = refusedCount - refused.length;
  print(json, mended, () => [
    done,
    ...(mended.outcome ? [asText(mended.outcome.text)] : []),
    ...refused.map(({ id, reason }) => asText(`${id} was left: ${reason}`)),
    ...(untold > 0 ? [`${counted(untold, 'other')} left too.`] : []),
  ]);
  return refusedCount > 0 ? 3 : 0;
}
