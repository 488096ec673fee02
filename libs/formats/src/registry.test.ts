import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { formatNamed, formats } from './registry';

describe.each(formats.map((format) => [format.name, format]))('%s', (name, format) => {
  test('has conformance cases in its own test file', () => {
    expect(readFileSync(join(__dirname, name, `${name}.test.ts`), 'utf8')).toMatch(/\bconformance\(/);
  });

  test.each(['readSettings', 'writeSettings'])('describes each of its %s', (side) => {
    const { properties } = z.toJSONSchema(format[side], { io: 'input' });
    const bare = Object.keys(properties).filter((key) => key !== 'format' && !properties[key].description);
    expect(bare).toEqual([]);
  });
});

test('an unknown format is refused with the known ones', () => {
  expect(() => formatNamed('jsonl')).toThrow(/"jsonl" is not a format; use one of .*ndjson/);
});
