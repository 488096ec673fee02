import type { Place } from '../connector';
import type { UseRecord } from '../files/root-folder';

/** How far a delivery's file has come. */
export interface FileRecord {
  /**
   * - `staged`: it is whole under its hidden name, and no rename can have happened.
   * - `renaming`: a rename may have happened, or may still be on its way.
   * - `renamed`: it has its real name.
   * - `discarded`: it will never be renamed, and is being removed.
   * - `writing`: it is being written under its real name.
   *
   * Store format 1 has neither this nor `place`. Nor has the record of an S3 object, which keeps only its name and `owner`.
   */
  state?: 'staged' | 'renaming' | 'renamed' | 'discarded' | 'writing';
  /** The identity of the folder that it is meant for. */
  place?: string;
  /** Its real name, as a path within that folder. */
  name: string;
  /** Where it is staged: a path within that folder, or an absolute one. Empty if it is not staged. */
  hidden: string;
  /** The size and time of the staged file, where its name does not tell it from other deliveries' files. */
  version?: string;
  /**
   * An empty hidden file that was staged with it, and stays until the outcome is recorded. Whatever takes hidden files
   * away takes that one too. So while it is there, a staged file that is gone was renamed.
   */
  witness?: string;
  /** The marker that is to follow it, as a path within that folder. */
  marker?: string;
  /** Where its marker is staged. Once this is recorded, a staged marker that is gone was renamed. */
  stagedMarker?: string;
  /** The tag on an S3 object that was written for the same items before a restore, and counts as this delivery's. */
  owner?: string;
  /** It was held because its outcome is unknown. An operator's retry later than this time asks to write it again. */
  heldAfterMs?: number;
}

/** The store's memory of the files of one claimed batch, which makes their delivery happen exactly once. */
export interface Journal {
  /** What earlier attempts recorded for these deliveries. */
  load(deliveryIds: string[]): Promise<(FileRecord | undefined)[]>;
  /**
   * Durably replaces each delivery's record, or removes it. False, with nothing changed, if another worker has taken over.
   * A record goes by itself once its delivery is settled as delivered.
   */
  record(entries: { deliveryId: string; record?: FileRecord }[]): Promise<boolean>;
  /** For each witness, whether any record in the state `renaming` names it. */
  needs(witnesses: string[]): Promise<boolean[]>;
}

export interface NameEntry {
  key: string;
  holder: string;
  /** How long it lasts if it is neither renewed nor released. */
  lifeMs: number;
  /** Stands for a file that is about to get this name, or has got it. */
  fingerprint?: string;
}

/** File names that deliveries are about to use, over all routes and processes. Each call may be repeated. */
export interface FileNames {
  /** Puts each holder in the queue of its key, or renews it there. Gives the holders that are ahead of each. */
  reserve(entries: NameEntry[]): Promise<string[][]>;
  release(entries: NameEntry[]): Promise<void>;
  /** True if an entry has had this fingerprint, or if files of that time are too long ago to tell. */
  remembers(fingerprint: string, modifiedMs: number): Promise<boolean>;
}

/** A destination's folder by its identity, and the folder in which files are staged for it. */
export type StagingPlace = [place: string, staging: string];

/** What the store keeps for one destination, apart from any batch. */
export interface DestinationRecords {
  /** Where the relative paths in identities start. */
  projectFolder: string;
  useOf: (place: Place) => UseRecord;
  names: FileNames;
  /** Adds the present one, if there is one, and gives all that the destination has ever had. */
  stagingPlaces(present?: StagingPlace): Promise<StagingPlace[]>;
}
