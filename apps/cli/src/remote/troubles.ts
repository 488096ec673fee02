import type { Api } from '#gateway';
import { asText } from '../terminal';

/** The commands that lead further. */
function adviceOn({ kind, destination }: Api.Trouble, { name, destinations }: Api.RouteStatus): string | undefined {
  const { failing, retryAt, paused, acknowledgements } = (destination !== undefined && destinations[destination]) || {};
  switch (kind) {
    case 'outage':
    case 'retrying':
      return [
        retryAt && !paused && `The next try is at ${retryAt}.`,
        `"millrace retry ${name}" tries now.`,
        failing && `"millrace held skip ${name} ${failing}" gives that batch up.`,
      ]
        .filter(Boolean)
        .join(' ');
    case 'held':
      return `See "millrace held list ${name}".`;
    case 'dead':
      return `See "millrace dead causes ${name}".`;
    case 'rejected':
    case 'overdue': {
      const states =
        kind === 'overdue'
          ? [kind]
          : (['rejected', 'partial'] as const).filter((state) => acknowledgements?.[state] !== 0);
      const lists = states.map((state) => `"millrace acknowledgements --route ${name} --state ${state} --open"`);
      return `See ${lists.join(' and ')}.`;
    }
    case 'paused':
      return `"millrace resume ${name}${destination ? ` --destination ${destination}` : ''}" restarts it.`;
    case 'removed':
      return `"millrace discard ${name}${destination ? ` ${destination}` : ''}" deletes it.`;
    default:
      return undefined;
  }
}

/** A line for the trouble, and below it its cause and what to do. Some belong to no `route`. */
export function troubleLines(trouble: Api.Trouble, route?: Api.RouteStatus): string[] {
  const { label, what, since, cause } = trouble;
  const heading = `${route ? `${route.name}: ` : ''}${label}: ${what}${since ? `, since ${since}` : ''}.`;
  const details = [cause, route && adviceOn(trouble, route)].flatMap((text) => (text ? `  ${text}` : []));
  return [heading, ...details].map(asText);
}
