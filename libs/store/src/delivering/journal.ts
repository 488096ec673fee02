import type { Destination } from '#config';
import type { DestinationRecords, FileNames, FileRecord, Journal, Place, StagingPlace } from '#connectors';
import type { RouteStore } from '../route-store';
import type { RouteKeys } from '../scripting/route-keys';
import * as scripts from './scripts';

/** The journal, for the worker that holds `batch` under the claim `token`. See `include/journal.lua`. */
export function journalOf(routeKeys: RouteKeys, token: string, batch: string): Journal {
  return {
    async load(deliveryIds) {
      if (deliveryIds.length === 0) return [];
      const texts = await routeKeys.command<(string | null)[]>('hmget', 'journal', deliveryIds);
      return texts.map((text) =>
        text ? (JSON.parse((JSON.parse(text) as { staged: string }).staged) as FileRecord) : undefined,
      );
    },
    async record(records) {
      const entries = records.map(({ deliveryId, record }) => ({
        delivery: deliveryId,
        staged: record && JSON.stringify(record),
        witness: record?.state === 'renaming' ? record.witness : undefined,
      }));
      const options = { durable: entries.length > 0 };
      return !(await routeKeys.run(scripts.journal, { token, batch, entries }, options)).fenced;
    },
    async needs(witnesses) {
      return (await routeKeys.command<(string | null)[]>('hmget', 'witnesses', witnesses)).map(Boolean);
    },
  };
}

export function destinationRecords(store: RouteStore, destination: Destination, names: FileNames): DestinationRecords {
  const { routeKeys, places, route } = store;
  const key = `staging:${destination.name}`;
  return {
    projectFolder: route.projectFolder,
    useOf: (place: Place) => places.useOf(place),
    names,
    async stagingPlaces(present) {
      if (present) await routeKeys.command('sadd', key, [JSON.stringify(present)]);
      return (await routeKeys.command<string[]>('smembers', key)).map((text) => JSON.parse(text) as StagingPlace);
    },
  };
}
