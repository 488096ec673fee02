import { alertOf } from './from-trouble';
import { emptyChannelState, fillOutbox, forgetOld, noteSightings } from './channel-state';
import { messageOf } from './message';

const HOUR = 3600;
const ROUTES = Array.from({ length: 200 }, (_, at) => `r${at}`);
const alert = (route, kind, more = {}) => ({
  route,
  id: kind,
  kind,
  label: kind,
  what: 'x',
  since: '2027-01-04T06:00:00Z',
  ...more,
});

/** Looks every two seconds at the alerts that `alertsAt` gives. Gives the messages of a channel that takes them from `upAt` on. */
function messagesOver(seconds, alertsAt, { routes = ['r0'], upAt = 0 } = {}) {
  const [channelState, messages] = [emptyChannelState(), []];
  for (let second = 0; second <= seconds; second += 2) {
    const alerts = alertsAt(second);
    const sightings = routes.map((route) => ({
      route,
      begun: [],
      current: alerts.filter((one) => one.route === route),
    }));
    noteSightings(channelState, sightings, 1000 * second);
    forgetOld(channelState, new Set(routes), () => true, 1000 * second);
    fillOutbox(channelState, 1000 * second);
    if (second >= upAt)
      messages.push(...channelState.outbox.splice(0).map((notice) => messageOf(notice, 'https://gw')));
  }
  return { messages, kinds: messages.map(({ fields }) => fields.kind), channelState };
}

test('200 routes that fail together make one short message, and one when it is over', () => {
  const failing = (second) => (second < 10 ? ROUTES.slice(0, second === 0 ? 2 : 200) : []);
  const { messages } = messagesOver(20, (second) => failing(second).map((route) => alert(route, 'outage')), {
    routes: ROUTES,
  });
  expect(messages.map(({ title, lines, fields }) => [title, lines.length, lines.at(-1), fields.routes.length])).toEqual(
    [
      ['Millrace: Receivers down on 200 routes', 11, 'And 190 more.', 200],
      ['Millrace: Over: Receivers down on 200 routes', 11, 'And 190 more.', 200],
    ],
  );
});

test('200 routes that fail one by one over ten minutes are all told of, in few messages', () => {
  const failing = (second) => ROUTES.slice(0, second / 3).map((route) => alert(route, 'outage'));
  const { messages } = messagesOver(900, failing, { routes: ROUTES });
  expect(messages.flatMap(({ fields }) => fields.routes)).toEqual(ROUTES);
  expect(messages.length).toBeLessThanOrEqual(20);
});

test.each([4, 20, 600])('a cause that comes and goes every %i s falls silent, and is over in the end', (period) => {
  const flapping = (second) => (second < 6 * HOUR && second % period < period / 2 ? [alert('r0', 'outage')] : []);
  const { kinds, channelState } = messagesOver(8 * HOUR, flapping);
  expect(kinds.join(' ')).toMatch(/^(outage recovered ?){1,4}$/);
  expect(channelState).toEqual(emptyChannelState());
});

test('further dead letters are told of once an hour, and those that only lie there are not', () => {
  const dying = (second) => [alert('r0', 'dead', { ever: 1 + Math.min(second, 1.5 * HOUR) })];
  expect(messagesOver(5 * HOUR, dying).kinds).toEqual(['dead', 'dead', 'dead']);
});

test('a channel that was down hears of all that came and went, in order', () => {
  const alertsAt = (second) => (second < 10 ? [alert('r0', 'outage')] : second < 20 ? [alert('r0', 'held')] : []);
  expect(messagesOver(110, alertsAt, { upAt: 100 }).kinds).toEqual(['outage', 'held', 'recovered', 'recovered']);
});

test.each([
  ['outage:erp', '503 Service Unavailable: no stock for Ada', 'The receiver answered 503 Service Unavailable'],
  ['outage:erp', "EACCES: permission denied, open '/out/Ada.csv'", 'The cause is EACCES: permission denied'],
  ['outage:erp', 'cannot write EDITH.csv', undefined],
  ['problem:source a:reading', 'the map threw for Ada', undefined],
  ['problem:source a:listing', 'the folder /in is missing', 'the folder /in is missing'],
])('of the cause of %s, "%s", an alert has only what no item can be in', (id, cause, shown) => {
  const trouble = { id, kind: id.split(':')[0], severity: 'critical', label: '', what: '', cause };
  expect(alertOf(trouble, 'r0', 0).cause).toBe(shown);
});
