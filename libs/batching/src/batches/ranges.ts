/** Rows that lie side by side in a bulk's blob. */
export type Range = [blob: string, row: number, count: number, offset: number, bytes: number];

/** One rendered item. */
export interface Row {
  blob: string;
  row: number;
  offset: number;
  bytes: number;
}

export function appendRange(ranges: Range[], range: Range): void {
  const last = ranges.at(-1);
  if (last?.[0] !== range[0] || last[1] + last[2] !== range[1] || last[3] + last[4] !== range[3]) {
    ranges.push(range);
  } else {
    last[2] += range[2];
    last[4] += range[4];
  }
}

export function rangesOfRows(rows: readonly Row[]): Range[] {
  const ranges: Range[] = [];
  for (const { blob, row, offset, bytes } of rows) appendRange(ranges, [blob, row, 1, offset, bytes]);
  return ranges;
}

/** `sizes` has an entry for each row of the ranges, in order. */
export function rowsOfRanges(ranges: readonly Range[], sizes: readonly number[]): Row[] {
  const rows: Row[] = [];
  for (const [blob, first, count, start] of ranges) {
    for (let row = first, offset = start; row < first + count; row++) {
      const bytes = sizes[rows.length] as number;
      rows.push({ blob, row, offset, bytes });
      offset += bytes;
    }
  }
  return rows;
}

/** A blob's name alone stands for one row, or for the content of one dead letter. */
export function rowsByBlob(ranges: readonly (Range | string)[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const range of ranges) {
    const [blob, , count] = typeof range === 'string' ? [range, 0, 1] : range;
    counts[blob] = (counts[blob] ?? 0) + count;
  }
  return counts;
}

export function bytesOfRows(rows: readonly Row[]): number {
  return rows.reduce((sum, row) => sum + row.bytes, 0);
}

/** A bulk's blob is named `<bulk id>~<attempt>`. */
export function bulkOfBlob(blob: string): string {
  return blob.slice(0, blob.indexOf('~'));
}
