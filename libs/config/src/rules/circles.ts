// Routes that feed each other for ever. An example of a message is followed from source to source, under the names that
// it would get, so a circle is reported only where some message would really go round it.
import { hostname, networkInterfaces } from 'node:os';
import { posix } from 'node:path';
import { describeSource, fillName, Marker, targetTraits } from '#connectors';
import { formatNamed, packerOf, suffixOf } from '#formats';
import { isLoopback } from '#http';
import { fault, pathText, warning, type Problem, type SettingPath } from '#settings';
import type { Destination, Route } from '../config';
import { commonText } from '../patterns/common-text';
import type { Mailbox } from './mailbox';
import { folderOf, type Folder, type Site } from './places';

/** A source of a route. */
interface Node {
  route: Route;
  name: string;
  location: string;
  at: SettingPath;
  mailbox?: Mailbox;
  feeds: Feed[];
}

/** A way in which what one source took may come to another. */
interface Feed {
  from: Node;
  to: Node;
  /** The setting that sends it there. */
  at: SettingPath;
  /** Whether the route's rules may leave items out on the way. */
  selective: boolean;
  /** From the path that a message had in `from` to the one that it gets in `to`, if it is taken there. */
  pass: (path: string) => string | undefined;
}

/** A name that changes on each round may stop matching, so one return to a source proves nothing. */
const ROUNDS = 3;
const MAX_EXAMPLES = 8;
const MAX_STEPS = 100_000;
const VARYING_PARTS = { key: '1', id: '1', seq: '0000000001', time: '20300101T000000000Z', timeMs: Date.UTC(2030, 0) };

function isOwnHost(host: string, listening: string): boolean {
  const name = host.replace(/^\[(.*)\]$/, '$1');
  if (name === listening.toLowerCase()) return true;
  if (!['', '0.0.0.0', '::'].includes(listening)) {
    return [name, listening].includes('localhost') && isLoopback(name) && isLoopback(listening);
  }
  const addresses = Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
  return isLoopback(name) || [hostname().toLowerCase(), ...addresses].includes(name);
}

/** The path of a URL that leads to this installation's gateway. */
function ownPathOf(url: string, { address }: Site): string | undefined {
  const { protocol, hostname, port, pathname } = new URL(url);
  if (!address || protocol !== 'http:' || Number(port || 80) !== address.port) return undefined;
  return isOwnHost(hostname, address.host) ? pathname.replace(/\/$/, '') : undefined;
}

/** The template with examples for all parts but those that come from the message's own name. */
function exampleTemplate(template: string, from: Node, { name, write }: Destination): string {
  const parts = {
    ...VARYING_PARTS,
    route: from.route.name,
    destination: name,
    source: from.name,
    ext: formatNamed(write.format).extension + suffixOf(packerOf(write)),
    path: '{path}',
    filename: '{filename}',
  };
  return fillName(template, parts);
}

/** The feeds by which a file comes from `from` into a place, named by a template. */
function fileFeeds(
  feed: Omit<Feed, 'to' | 'pass'>,
  place: Folder,
  template: string,
  nodes: Node[],
  marker?: Marker,
): Feed[] {
  const { server, folder } = place;
  const keepsName = /\{(?:path|filename)\}/.test(template);
  const near = nodes.filter(
    ({ mailbox }) =>
      mailbox && (mailbox.sees(place) || (mailbox.server === server && mailbox.folder.startsWith(folder))),
  );
  return near.flatMap((to) => {
    const mailbox = to.mailbox as Mailbox;
    function pass(path: string): string | undefined {
      const name = template.replace(/\{(path|filename)\}/g, (_, part) =>
        part === 'path' ? path : posix.basename(path),
      );
      return mailbox.takes(server, folder + name, marker) ? (folder + name).slice(mailbox.folder.length) : undefined;
    }
    return keepsName || pass('') !== undefined ? [{ ...feed, to, pass }] : [];
  });
}

function feedsOf(from: Node, nodes: Node[], site: Site): Feed[] {
  const { route, mailbox } = from;
  const delivered = route.to.flatMap((destination): Feed[] => {
    const { target, when } = destination;
    const at = ['routes', route.name, 'to', destination.name, target.kind];
    const selective = Boolean(when ?? route.drop ?? route.dedupe);
    const { fileName, nameOptions = {}, postsTo } = targetTraits(target);
    if (fileName !== undefined) {
      const template = exampleTemplate(fileName, from, destination);
      return fileFeeds({ from, at, selective }, folderOf(target, site), template, nodes, Marker.from(nameOptions));
    }
    const posted = postsTo && ownPathOf(postsTo, site);
    const to = nodes.find((other) => !other.mailbox && other.location === posted);
    return to ? [{ from, to, at, selective, pass: () => 'x' }] : [];
  });
  // An archive that is the mailbox itself has an error of its own.
  if (mailbox?.source.after !== 'archive' || mailbox.archive.folder === mailbox.folder) return delivered;
  const archiving = { from, at: [...from.at, 'archive'], selective: false };
  return [...delivered, ...fileFeeds(archiving, mailbox.archive, '{path}', nodes)];
}

function reachableFrom(start: Node): Set<Node> {
  const reached = new Set(start.feeds.map(({ to }) => to));
  for (const { feeds } of reached) for (const { to } of feeds) reached.add(to);
  return reached;
}

/** Paths that a message may start with: one that its mailbox takes, and one that each of the others would take too. */
function examplesFor({ mailbox }: Node, others: Node[]): string[] {
  if (!mailbox) return ['x'];
  const matching = new Map(others.map((other) => [other.mailbox?.source.match, other.mailbox?.patterns() ?? []]));
  const examples = [[], ...matching.values()]
    .slice(0, MAX_EXAMPLES)
    .map((patterns) => commonText([...mailbox.patterns(), ...patterns]));
  return [...new Set(examples.map((example) => example ?? 'x'))];
}

/** The feeds of one round that a message from `start` keeps making. */
function circleFrom(start: Node, examples: string[], usable: (feed: Feed) => boolean): Feed[] | undefined {
  const ended = new Map<Node, Set<string>>();
  const trail: Feed[] = [];
  let steps = 0;

  function follow(node: Node, path: string): Feed[] | undefined {
    const departures = trail.filter(({ from }) => from === node);
    if (departures.length >= ROUNDS) return trail.slice(trail.findLastIndex(({ from }) => from === node));
    const known = ended.get(node) ?? new Set();
    if (known.has(path) || ++steps > MAX_STEPS) return undefined;
    for (const feed of node.feeds.filter(usable)) {
      const next = feed.pass(path);
      if (next === undefined) continue;
      trail.push(feed);
      const circle = follow(feed.to, next);
      if (circle) return circle;
      trail.pop();
    }
    ended.set(node, known.add(path));
    return undefined;
  }

  for (const example of examples) {
    const circle = follow(start, example);
    if (circle) return circle;
  }
  return undefined;
}

/** A route that writes into the mailbox that it reads is a mistake whatever it leaves out. */
const mayEnd = ({ selective, from, to }: Feed) => selective && !(from === to && to.mailbox);

function problemOf(circle: Feed[]): Problem {
  const { at, from, to } = circle.at(-1) as Feed;
  const names = [to, ...circle.map((feed) => feed.to)].map(({ route }) => route.name);
  const alone = names.every((name) => name === from.route.name);
  const feeds = `writes into ${pathText(alone ? to.at.slice(2) : to.at)}`;
  if (circle.some(mayEnd)) {
    const unless = 'Items go round for ever unless when, drop or dedupe stops them.';
    return warning(at, `${feeds}, which closes the circle ${names.join(' -> ')}. ${unless}`);
  }
  const effect = alone
    ? 'the route would take its own output'
    : `the routes would feed each other in the circle ${names.join(' -> ')}`;
  return fault(at, `${feeds}, so ${effect} for ever. Write elsewhere.`);
}

export function* circleProblems(routes: Route[], mailboxes: Mailbox[], site: Site): Iterable<Problem> {
  const mailboxOf = new Map<unknown, Mailbox>(mailboxes.map((mailbox) => [mailbox.source, mailbox]));
  const nodes = routes.flatMap((route) =>
    route.from.map((source, index): Node => {
      const at = ['routes', route.name, 'from', index, source.kind];
      const location = describeSource(source, route.name);
      return { route, name: source.name, location, at, mailbox: mailboxOf.get(source), feeds: [] };
    }),
  );
  for (const node of nodes) node.feeds = feedsOf(node, nodes, site);

  const reach = new Map(nodes.map((node) => [node, reachableFrom(node)]));
  const reported = new Set<string>();
  const isNew = (feed: Feed) => !reported.has(pathText(feed.at));
  for (const endless of [true, false]) {
    for (const [start, reached] of reach) {
      if (!reached.has(start)) continue;
      const around = new Set([...reached].filter((other) => reach.get(other)?.has(start)));
      const usable = (feed: Feed) => around.has(feed.to) && isNew(feed) && !(endless && mayEnd(feed));
      const circle = circleFrom(start, examplesFor(start, [...around]), usable);
      if (!circle) continue;
      const problem = problemOf(circle);
      reported.add(pathText(problem.path));
      yield problem;
    }
  }
}
