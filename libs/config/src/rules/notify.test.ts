import { stringify } from 'yaml';
import { parseConfig } from '../load';

const route = { from: [{ http: {} }], to: { out: { folder: { path: 'out' } } } };
const parse = (file) => () => parseConfig(stringify({ routes: { orders: route }, ...file }), 'millrace.yaml', {});
const webhook = 'https://chat.example.com/hook';
const mail = { url: 'smtp://mail.example.com', from: 'a@example.com', to: ['b@example.com'] };

test.each([
  [{}, 'notify.chat needs one of webhook, mail'],
  [{ webhook, mail }, 'has webhook and mail, and can have only one'],
  [{ webhook: 'chat.example.com' }, 'webhook must be a URL that starts with http:// or https://'],
  [{ webhook, on: ['outtage'] }, 'Did you mean outage?'],
  [{ webhook, routes: ['order'] }, 'routes names order, which is not a route. Did you mean orders?'],
  [{ mail: { ...mail, to: ['b@example.com, c@example.com'] } }, 'to[0] must be one mail address'],
  [{ mail: { ...mail, from: 'A\nBcc: c <a@example.com>' } }, 'from must be one mail address'],
  [{ mail: { ...mail, url: 'smtp://a:100%@mail.example.com' } }, 'url has a % in its user or password'],
  [
    { mail: { ...mail, url: 'smtp://a:b/c@mail.example.com' } },
    'url is not a valid URL. In a user or password, write /',
  ],
  [{ mail: { ...mail, url: 'smtp://a:12/c@mail.example.com' } }, 'url must have no path. In a user or password'],
  [{ webhook: 'https://chat.example.com:port/hook' }, 'webhook is not a valid URL. Check its host and port'],
])('the channel %j is refused: %s', (chat, text) => {
  expect(parse({ notify: { chat } })).toThrow(text);
});

test.each([
  [{}, 'due needs one of by, every'],
  [{ by: '0 6 * * *', every: '1h' }, 'has by and every, and can have only one'],
  [{ by: '06:00' }, 'due.by is not a cron time'],
  [{ by: '0 6 30 2 *' }, 'due.by names a time that never comes'],
  [{ by: '0 6 * * *', timezone: 'Europe/Berln' }, 'Did you mean Europe/Berlin?'],
  [{ every: '1h', timezone: 'UTC' }, 'due.timezone applies only to by'],
  [{ every: '10ms' }, 'due.every must be at least 1s'],
  [{ every: '1h', minItems: -1 }, 'due.minItems must be at least 0'],
])('due: %j is refused: %s', (due, text) => {
  expect(parse({ routes: { orders: { ...route, due } } })).toThrow(text);
});
