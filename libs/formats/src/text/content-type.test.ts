import { createWriter, formatNamed } from '../registry';
import { contentTypeOf } from './content-type';

test.each([
  [{ format: 'csv' }, 'text/csv'],
  [{ format: 'csv', encoding: 'UTF8', bom: true }, 'text/csv'],
  [{ format: 'csv', encoding: 'cp1252' }, 'text/csv; charset=windows-1252'],
  [{ format: 'csv', encoding: 'utf-16le' }, 'text/csv; charset=utf-16le'],
  [{ format: 'csv', encoding: 'utf-16le', bom: true }, 'text/csv; charset=utf-16'],
  [{ format: 'xml', encoding: 'utf-16be' }, 'application/xml; charset=utf-16'],
  [{ format: 'json', encoding: 'latin1' }, 'application/json; charset=iso-8859-1'],
  [{ format: 'lines', encoding: 'ascii' }, 'text/plain; charset=us-ascii'],
  [{ format: 'lines', encoding: 'sjis' }, 'text/plain; charset=shift_jis'],
  [{ format: 'lines', encoding: 'cp37' }, 'text/plain; charset=ibm037'],
  [{ format: 'lines', encoding: 'ccsid 1141' }, 'text/plain; charset=ibm01141'],
  [{ format: 'raw' }, 'application/octet-stream'],
])('%j is sent as %s', (written, type) => {
  const settings = formatNamed(written.format).writeSettings.parse(written);
  expect(contentTypeOf(settings, createWriter(settings, { batched: true, totals: [] }), undefined)).toBe(type);
});
