import { Marker, type MailFile } from '#connectors';
import type { PolledMailbox, RouteStore } from '#store';
import { memberOf, NotedFiles } from './noted-files';

/**
 * Lists a mailbox in which one marker may release several files, as `orders.done` does `orders.csv` and `orders.xml`.
 * The marker leaves with the first, so that it cannot vouch for a later upload, and the store remembers the others.
 */
export class SharedMarkers {
  private readonly released: NotedFiles;

  private constructor(
    store: RouteStore,
    private readonly polled: PolledMailbox,
    private readonly marker: Marker,
  ) {
    this.released = new NotedFiles(store, polled, 'released');
  }

  /** Gives nothing where each file has a marker of its own, or markers stay. */
  static of(store: RouteStore, polled: PolledMailbox): SharedMarkers | undefined {
    const marker = Marker.from(polled.source);
    return marker?.isShared && polled.source.after !== 'keep' ? new SharedMarkers(store, polled, marker) : undefined;
  }

  /** As `Mailbox.list`. */
  async list(): Promise<MailFile[]> {
    const { marker, released, polled } = this;
    const known = await released.members();
    const list = () => polled.mailbox.list(undefined, (file) => known.has(memberOf(file)));
    const markersIn = (files: MailFile[]) =>
      new Set(files.flatMap(({ path, leavesMarker }) => (leavesMarker ? [] : marker.of(path))));

    let files = await list();
    const earlier = markersIn(files);
    // A listing takes time, so the first that shows a marker may lack a file that came just before it.
    if (earlier.size > 0) {
      files = await list();
      const present = markersIn(files);
      files = files.filter(({ path }) => earlier.has(marker.of(path)) || !present.has(marker.of(path)));
    }
    await released.add(files.filter((file) => !known.delete(memberOf(file)) && file.leavesMarker));
    await released.forgetGone([...known]);
    return files;
  }
}
