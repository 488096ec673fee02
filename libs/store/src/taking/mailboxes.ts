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
export interface PolledMailbox {
  source: MailboxSource;
  line: string;
  from: TakenFrom;
  mailbox: Mailbox;
}

type Settings = Pick<MailboxSource, 'after' | 'marker' | 'settle' | 'archive' | 'archiveFor' | 'unreadable'>;

/** The mailbox settings that claimed files depend on, stored as an intake's `terms`. They hold no secret. */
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
  private configured?: Promise<PolledMailbox[]>;
  private readonly opened = new Map<string, Promise<PolledMailbox>>();

  constructor(private readonly store: RouteStore) {}

  present(): Promise<PolledMailbox[]> {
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
  async onLine(line: string, name: string): Promise<PolledMailbox | undefined> {
    const candidates = (await this.present()).filter((polled) => polled.line === line);
    return candidates.find(({ source }) => source.name === name) ?? candidates[0];
  }

  async of(view: IntakeView): Promise<PolledMailbox> {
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
    await Promise.allSettled([...this.opened.values()].map(async (polled) => (await polled).mailbox.close()));
  }

  /** A folder may have been moved with all that it held, and `path` changed to match. */
  private async movedWithClaim({ id, intake }: IntakeView): Promise<PolledMailbox | undefined> {
    const polled = (await this.present()).find(({ source }) => source.name === intake.source);
    const claims = await polled?.mailbox.claims().catch(() => undefined);
    return claims?.includes(claimIdOf(this.store.route.name, id)) ? polled : undefined;
  }

  /** An intake of store format 1 has no `terms`, but its files' location shows whether they were to be kept. */
  private async afterOf({ id, intake, entries }: IntakeView, source: MailboxSource): Promise<Settings['after']> {
    const { mailbox } = await this.open(source, intake.line);
    const [first] = entries as MailFile[];
    if (!mailbox.files || !first) return source.after;
    const isMoved = (await mailbox.claims().catch(() => undefined))?.includes(claimIdOf(this.store.route.name, id));
    if (isMoved) return source.after === 'keep' ? 'archive' : source.after;
    const isInPlace = intake.state !== 'claiming' && (await mailbox.files.find(first))?.version === first.version;
    return isInPlace ? 'keep' : source.after;
  }

  private open(source: MailboxSource, line: string): Promise<PolledMailbox> {
    const { route, places } = this.store;
    const server = partOf(source, 'mailbox').serverOf(source, route.projectFolder);
    const terms: ClaimSettings = { identity: identityOf(source), settings: settingsOf(source), server };
    const from = { line, source: source.name, terms: JSON.stringify(terms) };
    const key = JSON.stringify(from);
    const polled =
      this.opened.get(key) ??
      openMailbox(source, places.useOf(source)).then((mailbox) => ({ source, line, from, mailbox }));
    this.opened.set(key, polled);
    return polled;
  }
}
