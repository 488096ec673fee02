import { listOf } from '../scripting/script';
import type { Space } from '../scripting/space';
import * as scripts from './scripts';

/** What came of one item of a request: its `n`, an HTTP status, and JSON for a 200 or else the cause. */
export type ItemOutcome = [n: number, status: 200 | 422 | 502, text: string];

/** A change to a request's record. `left` changes the number of outcomes that are still to come. */
export interface RequestNews {
  id: string;
  left: number;
  ended?: true;
  /** With `ended`: its items are sent one by one. */
  each?: true;
  sealed?: true;
  outcomes?: string;
  /** How the latest attempt at sending it failed. */
  failure?: string;
  /** The `dedupe` keys of its items. If it is cancelled, a repeat may reach the reply `destination`. */
  seen?: string[];
  destination?: string;
}

export interface RequestState {
  /** Every item's outcome, once they are all there. */
  answer?: string;
  cancelled?: true;
  failure?: string;
  /** If the answer is kept for a day, the secret of its ticket. */
  keep?: string;
}

/** Gathers what one call to the store has to say about requests. */
export class RequestUpdates {
  private readonly byId = new Map<string, RequestNews>();

  of(id: string): RequestNews {
    let news = this.byId.get(id);
    if (!news) this.byId.set(id, (news = { id, left: 0 }));
    return news;
  }

  tell(id: string, outcome: ItemOutcome): RequestNews {
    const news = this.of(id);
    news.outcomes = `${news.outcomes ?? ''}${JSON.stringify(outcome)}\n`;
    return news;
  }

  list(): RequestNews[] {
    return [...this.byId.values()];
  }
}

/** In the order of the items. */
export function outcomesOf(answer: string): ItemOutcome[] {
  const outcomes = JSON.parse(`[${answer.slice(0, -1).replaceAll('\n', ',')}]`) as ItemOutcome[];
  return outcomes.sort(([a], [b]) => a - b);
}

/** A gateway's side of a reply route. */
export class Requests {
  constructor(private readonly space: Space) {}

  /** Every gateway hears every answer of the route, unless it is reconnecting at the time. */
  listen(onAnswer: (id: string, answer: string) => void): Promise<void> {
    return this.space.connection.subscribe(`${this.space.prefix}answers`, (text) => {
      for (const entry of text.split('\0')) {
        const tab = entry.indexOf('\t');
        onAnswer(entry.slice(0, tab), entry.slice(tab + 1));
      }
    });
  }

  read(id: string, signal: AbortSignal): Promise<RequestState | undefined> {
    return this.space.read<RequestState>(`request:${id}`, { signal });
  }

  /** Cancels those that are not sealed yet. A request that this gives as cancelled will never be sent. */
  async abandon(ids: string[], signal: AbortSignal): Promise<RequestState[]> {
    return listOf((await this.space.run(scripts.abandon, { ids }, { durable: true, signal })).requests);
  }

  /** Drops answers that their callers have. */
  async forget([first, ...rest]: string[]): Promise<void> {
    await this.space.command(
      'del',
      `request:${first}`,
      rest.map((id) => `${this.space.prefix}request:${id}`),
    );
  }
}
