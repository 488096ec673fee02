import { randomUUID } from 'node:crypto';
import type { AlertKind } from '#config';
import type { Alert, Notice } from './alert';

const MOST_CHARACTERS = 400;
const TITLES: Record<AlertKind, string> = {
  dead: 'Dead letters',
  held: 'Held batches',
  outage: 'Receivers down',
  problem: 'Problems',
  late: 'Late',
  rejected: 'Rejected',
  overdue: 'Overdue',
};
/** The tab of a route's page that shows each kind. */
const TABS: Partial<Record<AlertKind, string>> = { dead: '/dead', held: '/held', outage: '/waiting' };

/** What a channel sends. The title and each line are one line of plain text. */
export interface Message {
  id: string;
  title: string;
  lines: string[];
  link?: string;
  /** For programs. */
  fields: {
    kind: AlertKind | 'recovered' | 'test';
    of?: AlertKind;
    route: string | null;
    routes: string[];
    count: number;
    troubles: Omit<Alert, 'ever'>[];
  };
  /** In place of the channel's own. */
  recipients?: string[];
}

/** Without control characters, and without those that turn the direction of text. */
export function oneLine(text: string): string {
  const line = text.replace(/[\p{C}\s]+/gu, ' ').trim();
  return line.length > MOST_CHARACTERS ? `${line.slice(0, MOST_CHARACTERS).toWellFormed()}…` : line;
}

const timeText = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;
const sentence = (text: string) => (/[.!?…]$/.test(text) ? text : `${text}.`);

/** What is late names its own time. */
function lineOf({ kind, what, cause, since, until }: Alert): string {
  const parts = until
    ? [`It was: ${what}`, `From ${timeText(since)} to ${timeText(until)}`]
    : [what, cause, kind !== 'late' && `Since ${timeText(since)}`];
  return parts.flatMap((part) => (part ? sentence(oneLine(part)) : [])).join(' ');
}

export function messageOf(notice: Notice, consoleUrl: string | undefined): Message {
  const { id, kind, isOver, alerts, count, routes, recipients } = notice;
  const [route] = routes;
  const isShared = routes.length > 1;
  const labels = [...new Set(alerts.map(({ label }) => label))].join(', ');
  const subject = isShared ? `${TITLES[kind]} on ${routes.length} routes` : route ? `${labels} on ${route}` : labels;
  const lines = alerts.map((alert) => (isShared ? `${alert.route}: ` : '') + lineOf(alert));
  const page = route && !isShared ? `routes/${route}${isOver ? '' : (TABS[kind] ?? '')}` : '';
  return {
    id,
    title: oneLine(`Millrace: ${isOver ? 'Over: ' : ''}${subject}`),
    lines: count > alerts.length ? [...lines, `And ${count - alerts.length} more.`] : lines,
    link: consoleUrl && `${consoleUrl}/#/${page}`,
    fields: {
      ...(isOver ? { kind: 'recovered', of: kind } : { kind }),
      route: route ?? null,
      routes,
      count,
      troubles: alerts.map(({ ever, ...trouble }) => trouble),
    },
    recipients,
  };
}

export function testMessage(channel: string, consoleUrl: string | undefined): Message {
  return {
    id: randomUUID(),
    title: 'Millrace: Test',
    lines: [`The channel ${channel} works. Nothing is wrong.`],
    link: consoleUrl && `${consoleUrl}/#/`,
    fields: { kind: 'test', route: null, routes: [], count: 0, troubles: [] },
  };
}
