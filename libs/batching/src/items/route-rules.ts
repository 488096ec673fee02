import type { Route } from '#config';
import { formatNamed, isEnveloped, packedIn, wrapperOfFile, type Chunks, type Packed } from '#formats';
import { openRecords, type Mapper, type OpenRecords } from '#mapping';
import { layoutOf, type Layout } from '../layout';

/** What reading a route's messages needs, made once. */
export class RouteRules {
  readonly layouts: Layout[];
  readonly openRecords: OpenRecords;
  readonly enveloped: boolean;
  readonly isRaw: boolean;
  readonly readsInSteps: boolean;
  readonly keepsNotes: boolean;
  /** A `map` module runs in another process, and is quick only with many items on their way. */
  readonly preparesAhead: boolean;
  /** The place of the destination that gets acknowledgements. */
  readonly acknowledgesTo: number | undefined;

  constructor(
    readonly route: Route,
    readonly mapper: Mapper,
  ) {
    this.layouts = route.to.map((destination) => layoutOf(route, destination));
    this.openRecords = openRecords(route, mapper.fields);
    this.enveloped = isEnveloped(route.read);
    this.isRaw = route.read.format === 'raw';
    this.readsInSteps = !!formatNamed(route.read.format).readsInSteps;
    this.keepsNotes =
      !!route.dedupe ||
      mapper.usesFileHeader ||
      this.layouts.some(({ source, context }) => source ?? context.totals.length > 0);
    const place = route.to.findLastIndex(({ acknowledges }) => acknowledges);
    this.acknowledgesTo = place < 0 ? undefined : place;
    this.preparesAhead = route.to.some(({ map }) => typeof map === 'string');
  }

  /** A message, with the wrapper that the route or its name calls for. */
  packed(chunks: Chunks, fileName: string): Packed {
    const { read } = this.route;
    return packedIn(wrapperOfFile(read, fileName), chunks, read);
  }
}
