import type { Route } from '#config';
import {
  formerPlace,
  identityOf,
  isMailbox,
  openMailbox,
  partOf,
  type Mailbox,
  type MailboxSource,
  type MailFile,
  type TransportSettings,
} from '#connectors';
import type { RouteStore } from '../route-store';
import type { IntakeView } from '../splitting/intakes';
import { claimIdOf, type TakenFrom } from './taking';

/** A mailbox with its settings. */
export interface Inbox {
  source: MailboxSource;
  line: string;
  from: TakenFrom;
  mailbox: Mailbox;
}

type Settings = Pick<MailboxSource, 'after' | 'marker' | 'settle' | 'archive' | 'archiveFor' | 'unreadable'>;

/** All that claimed files depend on. It holds no secret. */
interface ClaimSettings {
  identity: string;
  settings: Settings;
  server?: TransportSettings;
}

function settingsOf({ after, marker, settle, archive, archiveFor, unreadable }: Settings): Settings {
  return { after, marker, settle, archive, archiveFor, unreadable };
}

/** A mailbox that the route no longer has. */
function formerSource(
  terms: ClaimSettings,
  name: string,
  { projectFolder, from, to }: Route,
): MailboxSource | undefined {
  const place = formerPlace(terms, projectFolder, [...from, ...to.map(({ target }) => target)]);
  return place && { name, recursive: true, every: 0, ...terms.settings, ...place };
}

/** Opens a route's mailboxes: as they are configured, and for files in flight as they were when those were taken. */
export class Mailboxes {
  private configured?: Promise<Inbox[]>;
  private readonly opened = new Map<string, Promise<Inbox>>();

  constructor(private readonly store: RouteStore) {}

  present(): Promise<Inbox[]> {
    const { route, places } = this.store;
    const sources = route.from.filter(isMailbox);
    return (this.configured ??= Promise.all(
      sources.map(async (source) => this.open(source, await places.lineOf(source))),
    ).catch((error: unknown) => {
      this.configured = undefined;
      throw error;
    }));
  }

  /** The configured mailbox on this line. Several may share a folder, and then the name decides. */
  async onLine(line: string, name: string): Promise<Inbox | undefined> {
    const inboxes = (await this.present()).filter((inbox) => inbox.line === line);
    return inboxes.find(({ source }) => source.name === name) ?? inboxes[0];
  }

  async of(view: IntakeView): Promise<Inbox> {
    const { line, source: name } = view.intake;
    const present = await this.onLine(line, name);
    if (present && present.from.terms === view.intake.terms) return present;
    const terms = view.intake.terms === undefined ? undefined : (JSON.parse(view.intake.terms) as ClaimSettings);
    const source =
      (present ?? (await this.movedWithClaim(view)))?.source ?? (terms && formerSource(terms, name, this.store.route));
    if (!source) {
      const mailbox = terms?.identity ?? 'a mailbox';
      throw new Error(`files were taken from ${mailbox}, which the route no longer has; they wait until it is back`);
    }
    const settings = terms ? settingsOf(terms.settings) : { after: await this.afterOf(view, source) };
    return this.open({ ...source, ...settings }, line);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.opened.values()].map(async (inbox) => (await inbox).mailbox.close()));
  }

  /** A folder may have been moved with all that it held, and `path` changed to match. */
  private async movedWithClaim({ id, intake }: IntakeView): Promise<Inbox | undefined> {
    const inbox = (await this.present()).find(({ source }) => source.name === intake.source);
    const claims = await inbox?.mailbox.claims().catch(() => undefined);
    return claims?.includes(claimIdOf(this.store.route.name, id)) ? inbox : undefined;
  }

  /** An intake of store format 1 has no terms, but where its files lie shows whether they were to be kept. */
  private async afterOf({ id, intake, entries }: IntakeView, source: MailboxSource): Promise<Settings['after']> {
    const { mailbox } = await this.open(source, intake.line);
    const [first] = entries as MailFile[];
    if (!mailbox.files || !first) return source.after;
    const isMoved = (await mailbox.claims().catch(() => undefined))?.includes(claimIdOf(this.store.route.name, id));
    if (isMoved) return source.after === 'keep' ? 'archive' : source.after;
    const isInPlace = intake.state !== 'claiming' && (await mailbox.files.find(first))?.version === first.version;
    return isInPlace ? 'keep' : source.after;
  }

  private open(source: MailboxSource, line: string): Promise<Inbox> {
    const { route, places } = this.store;
    const server = partOf(source, 'mailbox').serverOf?.(source, route.projectFolder);
    const terms: ClaimSettings = { identity: identityOf(source), settings: settingsOf(source), server };
    const from = { line, source: source.name, terms: JSON.stringify(terms) };
    const key = JSON.stringify(from);
    const inbox =
      this.opened.get(key) ??
      openMailbox(source, places.useOf(source)).then((mailbox) => ({ source, line, from, mailbox }));
    this.opened.set(key, inbox);
    return inbox;
  }
}
