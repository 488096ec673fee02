import { gzipSync } from 'node:zlib';
import { system } from '../support/system';

const MiB = 1 << 20;
const huge = () => 'x'.repeat(24 * MiB);
const x12 = (segment, count) =>
  'ISA*00*          *00*          *ZZ*A              *ZZ*B              *270104*0830*U*00401*000000001*0*P*>~' +
  `GS*PO*A*B*20270104*0830*1*X*004010~ST*850*0001~${segment.repeat(count)}SE*${count + 2}*0001~GE*1*1~IEA*1*000000001~`;

/** By file name: its content, the error that it must get, and its route's own settings. */
const CASES = {
  'large.ndjson': [() => `1\n"${huge()}"\n`, /line 2 .*20 MiB.*maxItemBytes/],
  'large.json': [() => `[1,\n"${huge()}"]`, /line 2.*20 MiB.*maxItemBytes/],
  'large.csv': [() => `a\n${huge()}\n`, /line 2.*20 MiB.*maxItemBytes/],
  'large.idoc-xml': [() => `<R>\n<IDOC><A>${huge()}</A></IDOC></R>`, /line 2.*20 MiB.*maxItemBytes/],
  'dense.x12': [() => x12('N1*1*2*3*4*5*6*7*8*9*0~', 800_000), /segment 3.*20 MiB.*maxItemBytes/],
  'deep.ndjson': [() => `${'['.repeat(1e5)}${']'.repeat(1e5)}\n`, /line 1.*(nest|deep)/],
  'deep.json': [() => `${'{"a":'.repeat(1e6)}1${'}'.repeat(1e6)}`, /line 1.*(nest|deep)/],
  'deep.idoc-xml': [() => `<R><IDOC>${'<a>'.repeat(1e6)}`, /line 1.*(nest|deep)/],
  'packed.ndjson.gz': [
    () => gzipSync(Buffer.alloc(50 * MiB, ' ')),
    /1 MiB.*maxExpandedBytes/,
    { maxExpandedBytes: '1MiB' },
  ],
  'slow.ndjson': [
    () => '900000\n',
    /line 1: map: field v: .*2 seconds/,
    {},
    { v: '$count([1..$].($filter([1..9], function($n) { $n > 3 })[0]))' },
  ],
};

test('input past a limit is refused with its file, place and cause, within a small heap', async () => {
  const cases = Object.entries(CASES).map(([file, rest]) => [file.replaceAll('.', '-'), file, ...rest]);
  const routes = cases.map(([route, file, , , read, map]) => [
    route,
    {
      from: [{ folder: { path: route, settle: '10ms' } }],
      read: { format: file.split('.')[1], ...read },
      to: { out: { map, folder: { path: 'out' } } },
    },
  ]);
  const installation = await system({ routes: Object.fromEntries(routes) });
  for (const [route, file, content] of cases) installation.write(`${route}/${file}`, content());
  const millrace = installation.spawn(['run', '--once'], { nodeArgs: ['--max-old-space-size=256'] });
  expect(await millrace.exited).toBe(3);

  const errors = cases.map(
    ([route]) => millrace.logs.find((log) => log.route === route && /dead letter/.test(log.msg))?.msg,
  );
  expect(errors).toEqual(
    cases.map(([, file, , error]) => expect.stringMatching(new RegExp(`${file}: .*${error.source}`))),
  );
});
