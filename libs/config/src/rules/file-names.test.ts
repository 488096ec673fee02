import { inspectText } from '../inspect';

function report(settings) {
  const r = { from: [{ http: { public: true } }], to: { d: { folder: { path: 'out', ...settings } } } };
  const { problems, describe } = inspectText(JSON.stringify({ routes: { r } }), '/project/m.yaml', {});
  return describe(problems);
}

test.each([
  { name: "{time:yyyy/MM}/PAY_{time:yyMMdd'x'HHmmss}_{seq:04}.{ext}", timezone: 'Europe/Berlin' },
  { name: '{time:HHmm-MMdd}' },
])('a destination may have %j', (settings) => expect(report(settings)).toEqual([]));

test.each([
  [{ name: '{time:YYYYMMDD}' }, 'YYYY is no part of a time'],
  [{ name: '{time:yyyymmdd}' }, 'MM is the month'],
  [{ name: '{time:yyyyMMddHHMM}' }, 'MM is the month'],
  [{ name: '{time:}' }, 'has no part of a time'],
  [{ name: "{time:yy'x}" }, 'lacks its partner'],
  ...['{stem}', '{name}.ok', '.{stem}', 'ok/{stem}', '{stem}{base}'].map((marker) => [{ marker }, 'must be an ending']),
  [{ name: '{id}.ok', marker: '{stem}.ok' }, 'cannot be told from'],
  [{ name: '{seq:0000}' }, 'the number of digits'],
  [{ name: '{key:4}' }, 'only {seq} and {time}'],
  [{ name: '{tme:yy}' }, 'mean {time}'],
  [{ name: '{time}', timezone: 'Europe/Berlin' }, 'applies only to a pattern'],
  [{ name: '{time:yy}', timezone: 'Europe/Berln' }, 'Europe/Berlin?'],
])('a destination with %j is refused', (settings, text) => {
  expect(report(settings)).toEqual([expect.stringContaining(text)]);
});
