// What other code may ask about a transport's settings, without knowing its kind.
import type { Problem, SettingPath } from '#settings';
import type {
  Connector,
  MailboxTraits,
  Place,
  PushUse,
  SenderOptions,
  Source,
  Target,
  TargetTraits,
  TransportSettings,
} from './connector';
import type { UseRecord } from './files/root-folder';
import type { Mailbox } from './mailboxes/mailbox';
import type { MailboxSource } from './mailboxes/settings';
import { connectors } from './registry';
import type { Sender } from './sending/sender';
import type { Spill } from './spill';

export type UseName = 'mailbox' | 'push' | 'target' | 'spill';

export function connectorOf({ kind }: TransportSettings): Connector {
  const connector = connectors.find((candidate) => candidate.kind === kind);
  if (!connector) throw new Error(`there is no transport named ${kind}`);
  return connector;
}

export function partOf<Name extends UseName | 'places'>(
  settings: TransportSettings,
  name: Name,
): NonNullable<Connector[Name]> {
  const part = connectorOf(settings)[name];
  if (!part) throw new Error(`the transport ${settings.kind} has no ${name}`);
  return part;
}

export function problemsOf(settings: TransportSettings, use: UseName, at: SettingPath): Iterable<Problem> {
  return partOf(settings, use).check?.(settings, at) ?? [];
}

export function isMailbox(source: Source): source is MailboxSource {
  return connectorOf(source).mailbox !== undefined;
}

/** Gives nothing for a mailbox. */
export function pushUseOf(source: Source): PushUse | undefined {
  return connectorOf(source).push;
}

export function mailboxTraits(source: MailboxSource): MailboxTraits {
  return partOf(source, 'mailbox').traits;
}

export function targetTraits(target: Target): TargetTraits {
  return partOf(target, 'target').traits(target);
}

export function describeSource(source: Source, route: string): string {
  return pushUseOf(source)?.describe(source, route) ?? partOf(source, 'places').describe(source);
}

export function describeTarget(target: Target): string {
  return partOf(target, 'target').describe?.(target) ?? partOf(target, 'places').describe(target);
}

export function openMailbox(source: MailboxSource, use?: UseRecord): Promise<Mailbox> {
  return partOf(source, 'mailbox').open(source, use);
}

export function openSender(target: Target, options: SenderOptions): Promise<Sender> {
  return partOf(target, 'target').open(target, options);
}

export function openSpill(place: Place): Promise<Spill> {
  return partOf(place, 'spill').open(place);
}
