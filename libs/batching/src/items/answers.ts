import type { Answer } from '#formats';

/** `matched` needs no destination, and `passed` goes on like any other item. An error makes it a dead letter. */
export type AnswerFate = 'matched' | 'passed' | { error: string };

/** Decides what becomes of an acknowledgement that a route has read. It changes nothing in the store. */
export type MatchAnswers = (answers: Answer[]) => Promise<AnswerFate>;
