import type { Journal, Staged } from '#connectors';
import type { Space } from './space';

/** The journal, for the worker that holds `batch` under the lease `token`. */
export function journalOf(space: Space, token: string, batch: string): Journal {
  return {
    load: async (parcelIds) => {
      const texts = await space.command<(string | null)[]>('hmget', 'journal', parcelIds);
      return texts.map((text) =>
        text ? (JSON.parse((JSON.parse(text) as { staged: string }).staged) as Staged) : undefined,
      );
    },
    record: async (files) => {
      const entries = files.map(({ parcelId, staged }) => {
        return { parcel: parcelId, staged: JSON.stringify(staged), name: staged.name.toWellFormed() };
      });
      const input = { token, batch, entries };
      return (await space.run<{ reserved?: boolean[] }>('journal', input, { durable: true })).reserved;
    },
  };
}
