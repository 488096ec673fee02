import type { ItemOutcome, Replies, RequestState } from '#connectors';
import type { RouteKeys } from '../scripting/route-keys';
import { listOf } from '../scripting/script';
import * as scripts from './scripts';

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

export class StoredReplies implements Replies {
  constructor(
    private readonly routeKeys: RouteKeys,
    readonly timeoutMs: number,
    /** Ends the listening. */
    private readonly until?: AbortSignal,
  ) {}

  listen(onAnswer: (id: string, answer: string) => void): Promise<void> {
    const hear = (text: string) => {
      for (const entry of text.split('\0')) {
        const tab = entry.indexOf('\t');
        onAnswer(entry.slice(0, tab), entry.slice(tab + 1));
      }
    };
    return this.routeKeys.connection.subscribe(`${this.routeKeys.prefix}answers`, hear, this.until);
  }

  read(id: string, signal: AbortSignal): Promise<RequestState | undefined> {
    return this.routeKeys.read<RequestState>(`request:${id}`, { signal });
  }

  async abandon(ids: string[], signal: AbortSignal): Promise<RequestState[]> {
    return listOf((await this.routeKeys.run(scripts.abandon, { ids }, { durable: true, signal })).requests);
  }

  async forget([first, ...rest]: string[]): Promise<void> {
    await this.routeKeys.command(
      'del',
      `request:${first}`,
      rest.map((id) => `${this.routeKeys.prefix}request:${id}`),
    );
  }
}
