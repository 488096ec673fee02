import type { AnswerFate } from '#batching';
import { UnavailableError, errorText } from '#core';
import type { Answer } from '#formats';
import type { Match, RouteStore } from '#store';

function nameOf({ kind, group, control, sender, receiver, causes, test }: Answer): string {
  const what = group ? `the ${group} group` : 'the interchange';
  const said = kind === 'TA1' && causes.length > 0 ? ` (${causes.join('; ')})` : '';
  return `the ${test ? 'test ' : ''}${kind} for ${what} ${control || 'without a number'} from "${sender}" to "${receiver}"${said}`;
}

/** Matches the acknowledgements of one message. They take effect only once all of it has been read. */
export class MessageAnswers {
  private readonly matches: Match[] = [];

  constructor(
    private readonly store: RouteStore,
    private readonly message: string,
  ) {}

  get isEmpty(): boolean {
    return this.matches.length === 0;
  }

  readonly match = async (answers: Answer[]): Promise<AnswerFate> => {
    const { store, message } = this;
    const ids = await Promise.all(answers.map((answer) => store.interchanges.find(answer))).catch((error: unknown) => {
      // Any other error while reading would be blamed on the message.
      throw new UnavailableError(errorText(error));
    });
    for (const [at, answer] of answers.entries()) {
      const id = ids[at];
      if (id && answer.verdict) this.matches.push({ id, answer, message });
    }
    const unclear = answers.find(({ verdict }, at) => ids[at] && !verdict);
    if (unclear) return { error: `${nameOf(unclear)} neither accepts nor rejects it with a code of the standard` };
    const stray = answers.find((_, at) => !ids[at]);
    if (!stray) return 'matched';
    if (store.passesUnmatched) return 'passed';
    const remedy = store.route.to.length > 0 ? '. To treat such acknowledgements as items, set read.passUnmatched' : '';
    return {
      error: `${nameOf(stray)} matches nothing that was sent ${stray.test ? 'as a test ' : ''}under acknowledgeWithin and is still kept${remedy}`,
    };
  };

  apply(): Promise<void> {
    return this.store.interchanges.apply(this.matches);
  }
}
