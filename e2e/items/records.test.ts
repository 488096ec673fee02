import { receiver, system } from '../support/system';

test('corrections of groups and of verified files give what the file would have given', async () => {
  const erp = await receiver(({ body }) => (/refuse me/.test(body) ? 422 : 200));
  const read = { format: 'csv', header: { equals: 'H' }, trailer: { equals: 'T' } };
  const map = { site: '$header.column2', order: 'key', names: 'rows.name[]' };
  const grouped = { from: [{ http: {} }], read, group: 'order', to: { out: { map, http: { url: erp.url } } } };
  const verified = { ...grouped, read: { ...read, verify: ['$number($trailer.column2) = $count'] } };
  const mill = await (await system({ routes: { grouped, verified } })).start();

  const isAtRest = ({ unsplit, unassigned, destinations }) => unsplit + unassigned + destinations.out.pending === 0;
  const rested = async (route, { body }) => (await mill.reaches(route, isAtRest), body);
  const send = async (route, text) => (await rested(route, await mill.post(route, text))).id;
  const correct = async (route, id, content) => {
    const request = { method: 'POST', body: JSON.stringify({ content }) };
    return rested(route, await mill.call(`/api/routes/${route}/dead/${id}/correct`, request));
  };
  const taken = () => erp.arrivals.splice(0).flatMap(({ status, items }) => (status === 200 ? items : []));

  const id = await send('grouped', 'H,North\norder,name\nA,Ann\nA,Bob,x\nB,Cy\nC,refuse me\nT\n');
  expect(taken()).toEqual([]);
  const content = (await mill.call(`/api/routes/grouped/dead/${id}.1`)).body.content.text;
  expect((await correct('grouped', `${id}.1`, content)).detail).toMatch(/would fail again.*JSON list/);
  await correct('grouped', `${id}.1`, content.replace('Bob,x', 'Bob'));
  await correct('grouped', `${id}.2`, '{"key":"C","rows":[{"name":"Di"}]}');
  expect(taken()).toEqual([
    { site: 'North', order: 'A', names: ['Ann', 'Bob'] },
    { site: 'North', order: 'B', names: ['Cy'] },
    { site: 'North', order: 'C', names: ['Di'] },
  ]);

  const file = 'H,South\norder,name\nD,Ed\nE,Flo\nT,3\n';
  const failed = await send('verified', file);
  expect((await correct('verified', failed, file.replace('3', '4'))).detail).toContain('compares 4 with 2');
  expect(taken()).toEqual([]);
  await correct('verified', failed, file.replace('T,', 'E,Gus\nT,'));
  expect(taken()).toEqual([
    { site: 'South', order: 'D', names: ['Ed'] },
    { site: 'South', order: 'E', names: ['Flo', 'Gus'] },
  ]);
});
