import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { Duplex } from 'node:stream';
import { Client } from 'ssh2';
import { algorithmProblems, KINDS, listsIn, offerOf } from './algorithms';
import { SftpFileSystem } from './file-system';

const { startSftpGateway } = require('../../../../testing/sftp-gateway');
const { makeKey } = require('../../../../testing/sftp-server');

let gateway;
afterEach(() => gateway?.stop().finally(() => (gateway = undefined)));

async function connect(settings) {
  const disk = new SftpFileSystem({ ...gateway.settings, connections: 1, ...settings });
  return (await disk.facts(gateway.root).finally(() => disk.close())).kind;
}

/** The server wants these methods in this order. It names only the next, or all that are left. */
async function startWanting(steps, namesAll = false) {
  gateway = await startSftpGateway();
  const asked = [];
  let done = 0;
  gateway.signsIn = (attempt) => {
    const wanted = () => steps.slice(done, namesAll ? undefined : done + 1);
    const judge = (isRight) =>
      isRight && ++done === steps.length ? attempt.accept() : attempt.reject(wanted(), isRight);
    if (attempt.method === 'none') done = 0;
    asked.push(attempt.method);
    if (attempt.method !== steps[done]) return judge(false);
    if (attempt.method === 'publickey') return attempt.signature ? judge(true) : attempt.accept();
    if (attempt.method === 'password') return judge(attempt.password === gateway.settings.password);
    attempt.prompt([{ prompt: 'Password:', echo: false }], ([answer]) => judge(answer === gateway.settings.password));
  };
  const privateKey = `${gateway.root}/key`;
  makeKey(privateKey);
  return { privateKey, asked };
}

test.each([
  [['publickey', 'password'], false],
  [['publickey', 'keyboard-interactive'], false],
  [['password', 'publickey'], true],
])('a server that wants %j lets the account in', async (steps, namesAll) => {
  const { privateKey } = await startWanting(steps, namesAll);
  expect(await connect({ privateKey })).toBe('folder');
});

test('an RSA key is followed by the password too, which is sent once and is named if it is missing', async () => {
  const { privateKey, asked } = await startWanting(['publickey', 'password']);
  const rsa = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey;
  fs.writeFileSync(privateKey, rsa.export({ type: 'pkcs1', format: 'pem' }));
  expect(await connect({ privateKey })).toBe('folder');
  await expect(connect({ privateKey, password: 'wrong' })).rejects.toThrow('refused the sign-in. Check');
  await expect(connect({ privateKey, password: undefined })).rejects.toThrow('so set password');
  await expect(connect({})).rejects.toThrow('so set privateKey');
  expect(asked.filter((method) => method === 'password')).toHaveLength(2);
});

test('legacy algorithms are used only on request, and the error says which to allow', async () => {
  const algorithms = { kex: ['diffie-hellman-group14-sha1'], cipher: ['aes128-cbc'], hmac: ['hmac-md5'] };
  gateway = await startSftpGateway({ algorithms });
  await expect(connect({})).rejects.toThrow(
    'sftp.algorithms: { kex: [diffie-hellman-group14-sha1], cipher: [aes128-cbc], hmac: [hmac-md5] }',
  );
  await expect(connect({ algorithms: { ...algorithms, hmac: undefined } })).rejects.toThrow('{ hmac: [hmac-md5] }');
  expect(await connect({ algorithms })).toBe('folder');
});

test('an unknown algorithm is refused', () => {
  expect([...algorithmProblems({ cipher: ['aes128-ctr', 'aes128cbc'] }, [])]).toMatchObject([
    { path: ['cipher', 1], message: expect.stringContaining('Did you mean aes128-cbc?') },
  ]);
});

test.each([false, true])('the listed algorithms are those that ssh2 offers (with the legacy ones: %p)', async (all) => {
  const kinds = Object.entries(KINDS);
  const wanted = Object.fromEntries(kinds.map(([kind, { legacy }]) => [kind, all ? legacy : []]));
  let sent = Buffer.alloc(0);
  const sock = new Duplex({ read() {}, write: (chunk, _, done) => ((sent = Buffer.concat([sent, chunk])), done()) });
  new Client().on('error', () => {}).connect({ sock, username: 'a', readyTimeout: 0, algorithms: offerOf(wanted) });
  sock.push('SSH-2.0-server\r\n');
  await require('../../../../testing/until').until('the offer', () => listsIn(sent).length > KINDS.hmac.place);
  sock.destroy();
  for (const [kind, { place, usual }] of kinds) {
    const offered = listsIn(sent)[place].filter((name) => !/^(?:ext-info|kex-strict)-/.test(name));
    expect(offered.sort()).toEqual([...usual, ...wanted[kind]].sort());
  }
});

test('many accounts of one server sign in eight at a time', async () => {
  gateway = await startSftpGateway();
  let [signingIn, most] = [0, 0];
  const connectClient = Client.prototype.connect;
  const spy = jest.spyOn(Client.prototype, 'connect').mockImplementation(function (options) {
    most = Math.max(most, ++signingIn);
    return connectClient.call(
      this.once('ready', () => signingIn--),
      options,
    );
  });
  gateway.signsIn = (attempt) => attempt.accept();
  const kinds = await Promise.all(Array.from({ length: 12 }, (_, at) => connect({ user: `partner-${at}` })));
  spy.mockRestore();
  expect([new Set(kinds), most]).toEqual([new Set(['folder']), 8]);
});
