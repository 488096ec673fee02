import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { usePlace } from '../testing/places';

const here = usePlace('folder');
/** Files are dated by the kernel's tick. */
const TICK_MS = 20;

async function wholeOnes() {
  const mailbox = await here.mailbox({ settle: 2000 });
  mailbox.files.noteMoves();
  const names = [];
  for (const file of await mailbox.list()) if (await mailbox.files.cameWhole(file)) names.push(file.path);
  return names;
}

test('a file that was renamed into place before the first look came whole, unless it is still open', async () => {
  for (const name of ['written', 'open.tmp', 'closed.tmp']) fs.writeFileSync(`${here.root}/${name}`, 'a');
  const handle = fs.openSync(`${here.root}/open.tmp`, 'a');
  await sleep(TICK_MS);
  for (const name of ['open', 'closed']) fs.renameSync(`${here.root}/${name}.tmp`, `${here.root}/${name}`);
  expect(await wholeOnes()).toEqual(['closed']);
  fs.closeSync(handle);
});

test('a change of permissions is not taken for a rename', async () => {
  fs.writeFileSync(`${here.root}/written`, 'a');
  await sleep(TICK_MS);
  fs.chmodSync(`${here.root}/written`, 0o600);
  expect(await wholeOnes()).toEqual([]);
});
