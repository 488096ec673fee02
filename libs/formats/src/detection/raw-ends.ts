// Kinds of file that a `raw` route passes on unread, and that show where they end. Text has a character for each byte.

interface Kind {
  start: string;
  isWhole(tail: string, sizeBytes: number): boolean;
}

const ZIP_END = 'PK\x05\x06';
const ZIP_END_BYTES = 22;
/** Stand between the directory and the last record. */
const ZIP64_END_BYTES = 76;

/** An archive within the archive has such a record too, but with offsets from its own start. */
function endsZip(tail: string, sizeBytes: number): boolean {
  const at = tail.lastIndexOf(ZIP_END);
  const end = Buffer.from(tail.slice(at), 'latin1');
  if (at < 0 || end.length < ZIP_END_BYTES || end.length !== ZIP_END_BYTES + end.readUInt16LE(20)) return false;
  const between = sizeBytes - end.length - end.readUInt32LE(12) - end.readUInt32LE(16);
  return between === 0 || between === ZIP64_END_BYTES;
}

const ending = (end: RegExp) => (tail: string) => end.test(tail.slice(-200));

const KINDS: Kind[] = [
  { start: 'PK\x03\x04', isWhole: endsZip },
  { start: ZIP_END, isWhole: endsZip },
  // The first page of a linearised PDF has an end mark too, after an offset of 0.
  { start: '%PDF-', isWhole: ending(/startxref\s+0*[1-9]\d*\s+%%EOF(\r?\n)?$/) },
  { start: '\x89PNG\r\n', isWhole: ending(/IEND\xaeB`\x82$/) },
  { start: '-----BEGIN PGP ', isWhole: ending(/\n-----END PGP [A-Z ]+-----\r?\n$/) },
];

/** The kind of file that starts like this, if it is one that shows its end. */
export function markedKindOf(head: string): Kind | undefined {
  return KINDS.find(({ start }) => head.startsWith(start));
}
