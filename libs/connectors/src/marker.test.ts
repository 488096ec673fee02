import { Selection } from './mailboxes/selection';
import { Marker } from './marker';

test.each([
  ['.done', 'a.b/orders.csv', 'a.b/orders.csv.done'],
  ['{stem}.done', 'a.b/orders.1.csv', 'a.b/orders.1.done'],
  ['{stem}.done', 'a.b/orders', 'a.b/orders.done'],
  ['{base}.done', 'a.b/orders.csv.pgp', 'a.b/orders.done'],
  ['ready_{filename}', 'a.b/orders.csv', 'a.b/ready_orders.csv'],
])('with %s, the marker of %s is %s, which a listing includes', (setting, file, path) => {
  const marker = Marker.from({ marker: setting });
  expect([marker.of(file), marker.is(path), marker.is(file)]).toEqual([path, true, false]);
  const { start } = new Selection({ marker: setting, match: file, recursive: true });
  expect([start.startsWith('a.b/'), path.startsWith(start)]).toEqual([true, true]);
});
