import type { z } from 'zod';
import type { Problem, SettingPath } from '#settings';
import type { UseRecord } from './files/root-folder';
import type { Mailbox } from './mailboxes/mailbox';
import type { MailboxSource } from './mailboxes/settings';
import type { Listener, PushContext } from './pushing/listener';
import type { DestinationRecords } from './sending/journal';
import type { NameOptions } from './sending/names';
import type { Sender } from './sending/sender';
import type { Spill } from './spill';

/** Resolved settings of a source, a target or the spill. Their other fields are known only to the connector of that kind. */
export interface TransportSettings {
  kind: string;
}

export interface Source extends TransportSettings {
  name: string;
}

/** Where a destination sends. */
export type Target = TransportSettings;

/** A folder of a connector that has `places`. */
export type Place = TransportSettings;

/** What `Schema` gives, with the connector's kind. */
export type Resolved<Schema extends z.ZodType> = z.output<Schema> & TransportSettings;

/** What each use of a connector has. Its methods get settings that have passed that use's schema and `resolve`. */
interface Use {
  /** Its description is the sentence that the reference page shows. */
  settings: z.ZodObject;
  /** Rules between settings. It reaches no server. */
  check?(settings: TransportSettings, at: SettingPath): Iterable<Problem>;
}

/** A source that Millrace polls for files. */
export interface MailboxUse extends Use {
  traits: MailboxTraits;
  /**
   * The settings by which a claim can be finished after its source is removed, without any secret. It gives nothing only
   * for a folder of this machine, which its identity describes.
   */
  serverOf(source: MailboxSource, projectFolder: string): TransportSettings | undefined;
  /** Completes what `serverOf` gave, if that needs secrets, from the route's `others` of this kind. Gives nothing if it cannot. */
  restore?(
    server: TransportSettings,
    projectFolder: string,
    others: TransportSettings[],
  ): TransportSettings | undefined;
  open(source: MailboxSource, use?: UseRecord): Promise<Mailbox>;
}

export interface MailboxTraits {
  /** A file is never seen half written, and a claim leaves it where it is. */
  appearsWhole?: boolean;
  /** The server may remove a file when it is read. */
  mayBeReadOnce?: boolean;
  /** Looking at a file costs no round trip. */
  isLocal?: boolean;
}

/** A source that brings its messages by itself. The gateway runs it. */
export interface PushUse extends Use {
  /** Its callers can wait for an answer, so a route that has it may have `reply`. */
  canReply?: boolean;
  /** Further rules for its settings on a route that has `reply`. */
  checkWithReply?(source: Source, at: SettingPath): Iterable<Problem>;
  /** If a route can have only one such source: why. */
  whyOnlyOne?(route: string): string;
  /** The start of the paths of its endpoints, and what a request is told that matches none of them. */
  paths?: { prefix: string; notFound: string };
  /** Where its messages come from, without any secret. For an endpoint, that is its path. */
  describe(source: Source, route: string): string;
  /** If anyone who reaches the gateway could send messages: what to do about it. */
  exposure?(source: Source, route: string): string | undefined;
  open(source: Source, context: PushContext): Promise<Listener>;
}

export interface TargetUse extends Use {
  traits(target: Target): TargetTraits;
  /** Where it sends, without any secret. A connector that has `places` is described by those. */
  describe?(target: Target): string;
  open(target: Target, options: SenderOptions): Promise<Sender>;
}

export interface SenderOptions {
  concurrency: number;
  isOrdered: boolean;
  records: DestinationRecords;
}

/** Expressions that read an outcome for each item from a response. */
export interface ResultSettings {
  each: string;
  ok?: string;
  error?: string;
}

export interface TargetTraits {
  /** The template for the names of its files, if it delivers files. */
  fileName?: string;
  nameOptions?: NameOptions;
  /** A file gets its name only after its body has ended, so the receiver sees nothing of a body that fails. */
  stagesFiles?: boolean;
  /** The receiver can refuse a delivery for good, so items must keep what a dead letter needs. */
  canRefuse?: boolean;
  /** A delivery gets a response, which a reply route passes on. */
  responds?: boolean;
  results?: ResultSettings;
  /** Expressions whose values fill `{name}` in the template. Items that differ in them share no batch. */
  params?: { expressions: Record<string, string>; template: string };
  /** The sender works on several unbatched items at once, and has a fixed cost for each call. */
  overlapsItems?: boolean;
  /** The URL that it posts to, by which `check` finds routes that feed each other. */
  postsTo?: string;
}

export interface SpillUse extends Use {
  open(place: Place): Promise<Spill>;
}

/** For a transport that has folders. */
export interface Places {
  /** The same text for all spellings of one place, without any secret. The store keeps it, so it must never change. */
  location(place: Place): string;
  /** What the store knows the place by, where that is not its location. */
  identity?(place: Place): string | undefined;
  /** As the console shows it. */
  describe(place: Place): string;
  /** Two places can overlap only if they have the same `server`. This machine has none. */
  address(place: Place): { server?: string; path: string };
}

/**
 * A transport, with the uses that it offers. Reading this must be cheap, so `open` loads the code that does the work.
 * Opening reaches nothing: a server that is down shows in the first call that needs it.
 */
export type Connector = Uses & (WithPlaces | WithoutPlaces);

interface Uses {
  /** Its key in the configuration. */
  kind: string;
  /** Makes local paths absolute, in the settings of any use. */
  resolve?(written: object, projectFolder: string): object;
  /** A connector has at most one of `push` and `mailbox`. */
  push?: PushUse;
}

interface WithPlaces {
  places: Places;
  mailbox?: MailboxUse;
  target?: TargetUse;
  spill?: SpillUse;
}

interface WithoutPlaces {
  places?: undefined;
  mailbox?: undefined;
  target?: TargetUse & Required<Pick<TargetUse, 'describe'>>;
  spill?: undefined;
}
