import type { Fields, Item, Value } from '#core';
import type { Answer, Piece } from '#formats';

/** A call that a reader made to its sink. */
export type Found =
  | { kind: 'item'; item: Item }
  | { kind: 'fault'; error: string; content: Buffer; header: Value | undefined }
  | { kind: 'drop'; note: string }
  | { kind: 'answer'; answer: Answer; content: Buffer; complaint: string | undefined }
  | { kind: 'header' | 'trailer'; value: Fields; line: number };

/**
 * Takes what a reader found in one piece of a message, and gives what goes on. Unlike a reader it may await, as some
 * expressions need. It fails only with a `MessageError`.
 */
export interface Stage {
  pass(found: Found[], ends: Piece['ends']): Promise<Found[]>;
}

/** Starts a stage for one message. */
export type OpenStage = () => Stage;

export function atLine(line: number | undefined, text: string): string {
  return line === undefined ? text : `line ${line}: ${text}`;
}
