import type { Parties } from './writer';

/** An interchange that is written, as an acknowledgement will refer to it. */
export interface Interchange extends Parties {
  standard: 'x12' | 'edifact';
  /** Without leading zeros. */
  control: string;
  type: string;
  /** Of an answer: that of its own interchange. */
  test: boolean;
  /** GS01. */
  group?: string;
  /** GS02 and GS03, unless they are the interchange's own. */
  groupParties?: Parties;
}

export interface DocumentAnswer {
  control: string;
  isAccepted: boolean;
  errors: string[];
}

/** What a partner's acknowledgement says of one interchange. Its parties are those of that interchange. */
export interface Answer extends Omit<Interchange, 'type'> {
  kind: '997' | '999' | 'TA1' | 'CONTRL';
  /** `noted` decides nothing. Absent where the acknowledgement gives none that the standard has. */
  verdict?: 'accepted' | 'partial' | 'rejected' | 'noted';
  /** It is about the envelope alone, so any answer about the content takes precedence. */
  isOfEnvelope?: boolean;
  /** Why, in words. */
  causes: string[];
  /** How many documents it is about, and how many of those it accepts, where it says so. */
  count?: number;
  accepted?: number;
  documents: DocumentAnswer[];
}

const ACKNOWLEDGEMENTS = new Set<unknown>(['997', '999', 'CONTRL']);

export function isAcknowledgement(type: unknown): boolean {
  return ACKNOWLEDGEMENTS.has(type);
}

export function withoutZeros(control: string): string {
  return control.trim().replace(/^0+(?=\d+$)/, '');
}

/** In milliseconds, from a destination's `write` settings. */
export function acknowledgeWithinOf(write: object): number | undefined {
  return (write as { envelope?: { acknowledgeWithin?: number } }).envelope?.acknowledgeWithin;
}

export function isEdi({ format }: { format: string }): boolean {
  return format === 'x12' || format === 'edifact';
}
