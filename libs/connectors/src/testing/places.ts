import { connectors } from '../registry';
import { openMailbox, openSender } from '..';
import { fixtures } from './fixtures';
import { memoryRecords } from './journal';

export const mailboxDefaults = {
  recursive: false,
  settle: 0,
  after: 'archive',
  archive: '.archive',
  unreadable: '.unreadable',
};

function useInMemory() {
  let kept;
  return { load: async () => kept, save: async (use) => void (kept = use) };
}

const kinds = Object.assign({}, ...Object.values(fixtures).map(({ places }) => places));

/** The fixtures' names, for the connectors that have this use. */
export const kindsWith = (use) =>
  connectors.flatMap((connector) => Object.keys((connector[use] && fixtures[connector.kind].places) ?? {}));

/** Runs a server of this kind for the enclosing tests, and gives each test an empty place on it. */
export function usePlace(kind) {
  let running;
  let opened = [];
  const here = {
    /** Every file's text, by name. */
    contents: async () =>
      Object.fromEntries(
        await Promise.all((await here.names()).map(async (name) => [name, String(await here.get(name))])),
      ),
    closeLater(connector) {
      opened.push(connector);
      return connector;
    },
    mailbox: async (settings = {}) =>
      here.closeLater(await openMailbox({ ...here.settings, ...mailboxDefaults, ...settings }, useInMemory())),
    sender: async ({ order = 'key', ...settings } = {}) =>
      here.closeLater(
        await openSender(
          { ...here.settings, name: '{id}.{ext}', exists: 'wait', staging: 'hidden', ...settings },
          { isOrdered: order !== 'none', records: here.records },
        ),
      ),
    renew: () =>
      Object.assign(here, running.place(), { records: memoryRecords(), proxy: running.proxy, server: running.server }),
  };
  beforeAll(async () => (running = await kinds[kind]()));
  beforeEach(() => void here.renew());
  afterEach(async () => {
    running.proxy?.heal();
    await Promise.all(opened.map((connector) => connector.close()));
    opened = [];
  });
  afterAll(() => running.stop());
  return here;
}
