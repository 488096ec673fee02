import type { Destination } from '#config';
import type { DestinationRecords, FileNames, FileRecord, Journal, Place, StagingPlace } from '#connectors';
import type { RouteStore } from '../route-store';
import type { Space } from '../scripting/space';
import * as scripts from './scripts';

/** The journal, for the worker that holds `batch` under the claim `token`. See `include/journal.lua`. */
export function journalOf(space: Space, token: string, batch: string): Journal {
  return {
    async load(parcelIds) {
      if (parcelIds.length === 0) return [];
      const texts = await space.command<(string | null)[]>('hmget', 'journal', parcelIds);
      return texts.map((text) =>
        text ? (JSON.parse((JSON.parse(text) as { staged: string }).staged) as FileRecord) : undefined,
      );
    },
    async record(records) {
      const entries = records.map(({ parcelId, record }) => ({
        parcel: parcelId,
        staged: record && JSON.stringify(record),
        witness: record?.state === 'renaming' ? record.witness : undefined,
      }));
      const options = { durable: entries.length > 0 };
      return !(await space.run(scripts.journal, { token, batch, entries }, options)).fenced;
    },
    async needs(witnesses) {
      return (await space.command<(string | null)[]>('hmget', 'witnesses', witnesses)).map(Boolean);
    },
  };
}

export function destinationRecords(store: RouteStore, destination: Destination, names: FileNames): DestinationRecords {
  const { space, places, route } = store;
  const key = `staging:${destination.name}`;
  return {
    projectFolder: route.projectFolder,
    useOf: (place: Place) => places.useOf(place),
    names,
    async stagingPlaces(present) {
      if (present) await space.command('sadd', key, [JSON.stringify(present)]);
      return (await space.command<string[]>('smembers', key)).map((text) => JSON.parse(text) as StagingPlace);
    },
  };
}
