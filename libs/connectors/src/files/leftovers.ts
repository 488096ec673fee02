import { posix } from 'node:path';
import type { DestinationRecords, FileRecord, Journal } from '../sending/journal';
import { deliveryTag } from '../sending/names';
import type { Delivery } from '../sending/sender';
import { DENIED, MISSING, tolerate } from './file-system';
import { parseHiddenName, stagedName, takenName, witnessName } from './hidden-names';
import { folderOf, ignoreRefusal, type Folder, type Outbox } from './outbox';

/** Up to this attempt, leftovers are removed by name. After it, one listing of the folder is cheaper. */
const MAX_GUESSED_ATTEMPT = 8;

interface StagingFolder {
  folder: Folder;
  staging: string;
}

/** Leaves those that a record still needs. */
export async function removeWitnesses(folder: Folder, journal: Journal, witnesses: string[]): Promise<void> {
  if (witnesses.length === 0) return;
  const needed = await journal.needs(witnesses);
  await folder.remove(witnesses.filter((_, at) => !needed[at]));
}

/** Removes the hidden files that attempts have left, where a destination delivers now and where it did earlier. */
export class Leftovers {
  private earlier?: Promise<Set<StagingFolder>>;

  constructor(
    private readonly records: DestinationRecords,
    private readonly outbox?: Outbox,
  ) {}

  /** Where a record's files may be: the folder that it names, and the present one, in case the folder itself was moved. */
  foldersOf({ place }: FileRecord): Folder[] {
    const { outbox } = this;
    const named = place === undefined ? undefined : folderOf(place, this.records.projectFolder, outbox);
    return [...new Set([named, outbox])].filter((folder) => folder !== undefined);
  }

  /** The first call has the present staging folder recorded, so it must come before anything is staged. */
  earlierFolders(): Promise<Set<StagingFolder>> {
    return (this.earlier ??= this.loadEarlierFolders().catch((error: unknown) => {
      this.earlier = undefined;
      throw error;
    }));
  }

  /** Removes the witnesses that these records name and no record needs, and the files of those that are discarded. */
  async removeRecorded(records: FileRecord[], journal: Journal): Promise<void> {
    const byPlace = new Map<string | undefined, FileRecord[]>();
    for (const record of records) byPlace.set(record.place, [...(byPlace.get(record.place) ?? []), record]);
    for (const alike of byPlace.values()) {
      const witnesses = [...new Set(alike.flatMap(({ witness }) => witness ?? []))];
      const files = alike.flatMap(({ state, hidden, stagedMarker }) =>
        state === 'discarded' && hidden ? [hidden].concat(stagedMarker ?? []) : [],
      );
      for (const folder of this.foldersOf(alike[0] as FileRecord)) {
        // A file that stays hidden does no harm, so a folder that is out of reach holds up nothing.
        await removeWitnesses(folder, journal, witnesses)
          .then(() => folder.remove([...files, ...files.map(takenName)]))
          .catch(() => undefined);
      }
    }
  }

  /**
   * Removes what earlier attempts wrote and did not live to record: the files of deliveries that have no record, and the
   * witness of the `first` that is left to send. Those attempts are fenced off, so they can record nothing any more.
   */
  async removeUnrecorded(first: Delivery, unrecorded: Delivery[], journal: Journal): Promise<void> {
    const { outbox } = this;
    const earlier = await this.earlierFolders();
    if (first.attempt === 1) return;
    if (outbox?.staging !== undefined) {
      await removeEarlierAttempts({ folder: outbox, staging: outbox.staging }, first, unrecorded, journal);
    }
    for (const place of earlier) {
      await removeEarlierAttempts(place, first, unrecorded, journal).catch(() => earlier.delete(place));
    }
  }

  private async loadEarlierFolders(): Promise<Set<StagingFolder>> {
    const { outbox, records } = this;
    const places = await records.stagingPlaces(
      outbox?.staging === undefined ? undefined : [outbox.identity, outbox.staging],
    );
    return new Set(
      places.flatMap(([place, staging]) => {
        const folder = folderOf(place, records.projectFolder, outbox);
        return folder && (folder !== outbox || staging !== outbox.staging) ? { folder, staging } : [];
      }),
    );
  }
}

async function removeEarlierAttempts(
  { folder, staging }: StagingFolder,
  first: Delivery,
  unrecorded: Delivery[],
  journal: Journal,
): Promise<void> {
  const { attempt } = first;
  const [firstTag, tags] = [deliveryTag(first), new Set(unrecorded.map(deliveryTag))];
  let names: string[];
  if (attempt <= MAX_GUESSED_ATTEMPT || tags.size === 0) {
    const attempts = Array.from({ length: Math.min(attempt - 1, MAX_GUESSED_ATTEMPT) }, (_, at) => attempt - 1 - at);
    names = attempts.flatMap((number) => [
      witnessName(firstTag, number),
      ...[...tags].map((tag) => stagedName(tag, number)),
    ]);
  } else {
    const isLeftover = (name: string) => {
      const found = parseHiddenName(name);
      return !!found && found.attempt < attempt && (found.isWitness ? found.tag === firstTag : tags.has(found.tag));
    };
    const entries = await folder.fs.list(folder.at(staging), isLeftover).catch(tolerate(...DENIED, ...MISSING));
    names = entries?.map(({ name }) => name) ?? [];
  }
  const pathsOf = (witnesses: boolean) =>
    names.filter((name) => parseHiddenName(name)?.isWitness === witnesses).map((name) => posix.join(staging, name));
  await removeWitnesses(folder, journal, pathsOf(true))
    .then(() => folder.remove(pathsOf(false)))
    .catch(ignoreRefusal);
}
