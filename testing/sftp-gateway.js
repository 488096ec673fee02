const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { Server, utils } = require('ssh2');
const { makeKey } = require('./sftp-server');

const { OPEN_MODE, STATUS_CODE, flagsToString } = utils.sftp;
const HABITS = ['readsOnce', 'noFstat', 'noTypeBits', 'collectsOnClose', 'hidesUploads', 'noRename', 'noMkdir'];
const STATUS_BY_CODE = {
  EOF: STATUS_CODE.EOF,
  ENOENT: STATUS_CODE.NO_SUCH_FILE,
  ENOTDIR: STATUS_CODE.NO_SUCH_FILE,
  EACCES: STATUS_CODE.PERMISSION_DENIED,
  ENOTSUP: STATUS_CODE.OP_UNSUPPORTED,
};
const NAMES_PER_PAGE = 100;

function refuse(code) {
  throw Object.assign(new Error(code), { code });
}

/** Answers the requests of one SFTP channel. `hidden` has the paths of the uploads that the server does not show. */
function serve(sftp, gateway, hidden, hangUp) {
  const { root, habits } = gateway;
  const handles = new Map();
  let lastHandle = 0;

  const inside = (name) => {
    const file = path.resolve(root, name);
    return `${file}/`.startsWith(`${root}/`) ? file : refuse('EACCES');
  };
  const visible = (name) => (hidden.has(inside(name)) ? refuse('ENOENT') : inside(name));
  const opened = (handle) => handles.get(String(handle)) ?? refuse('EBADF');
  const attributes = ({ mode, size, atime, mtime }) => ({ mode, size, atime, mtime });
  const handleOf = (open) => {
    handles.set(String(++lastHandle), open);
    return ['handle', Buffer.from(String(lastHandle))];
  };

  /** Each gives the method that answers and its argument, or nothing for a plain success. */
  const requests = {
    OPEN(name, flags) {
      const writes = (flags & OPEN_MODE.WRITE) !== 0;
      const file = writes ? inside(name) : visible(name);
      const fd = fs.openSync(file, flagsToString(flags));
      const taken = !writes && habits.readsOnce;
      if (taken) fs.unlinkSync(file);
      if (writes && habits.hidesUploads) hidden.add(file);
      else hidden.delete(file);
      return handleOf({ fd, file, writes, taken });
    },
    READ(handle, offset, sizeBytes) {
      const block = Buffer.allocUnsafe(sizeBytes);
      const readBytes = fs.readSync(opened(handle).fd, block, 0, sizeBytes, offset);
      return readBytes > 0 ? ['data', block.subarray(0, readBytes)] : refuse('EOF');
    },
    WRITE: (handle, offset, block) => void fs.writeSync(opened(handle).fd, block, 0, block.length, offset),
    FSTAT(handle) {
      const { fd, taken } = opened(handle);
      if (habits.noFstat) refuse('ENOTSUP');
      return taken ? refuse('ENOENT') : ['attrs', attributes(fs.fstatSync(fd))];
    },
    CLOSE(handle) {
      const { fd, file, writes } = opened(handle);
      handles.delete(String(handle));
      if (fd !== undefined) fs.closeSync(fd);
      if (!writes || !habits.collectsOnClose) return;
      gateway.collected.push({ name: path.relative(root, file), bytes: fs.readFileSync(file) });
      fs.unlinkSync(file);
      hidden.delete(file);
    },
    OPENDIR(name) {
      const folder = inside(name);
      return handleOf({ folder, names: fs.readdirSync(folder) });
    },
    READDIR(handle) {
      const { folder, names } = opened(handle);
      const page = [];
      while (names.length > 0 && page.length < NAMES_PER_PAGE) {
        const filename = names.pop();
        const file = path.join(folder, filename);
        const stats = !hidden.has(file) && fs.lstatSync(file, { throwIfNoEntry: false });
        if (!stats) continue;
        const mode = habits.noTypeBits ? stats.mode & 0o777 : stats.mode;
        page.push({ filename, longname: filename, attrs: { ...attributes(stats), mode } });
      }
      return page.length > 0 ? ['name', page] : refuse('EOF');
    },
    STAT: (name) => ['attrs', attributes(fs.statSync(visible(name)))],
    LSTAT: (name) => ['attrs', attributes(fs.lstatSync(visible(name)))],
    REALPATH: (name) => ['name', [{ filename: inside(name) }]],
    REMOVE: (name) => void fs.unlinkSync(visible(name)),
    RENAME(from, to) {
      if (habits.noRename) refuse('ENOTSUP');
      if (fs.existsSync(inside(to))) refuse('EEXIST');
      fs.renameSync(inside(from), inside(to));
      if (hidden.delete(inside(from))) hidden.add(inside(to));
      else hidden.delete(inside(to));
    },
    MKDIR: (name) => (habits.noMkdir ? refuse('EACCES') : void fs.mkdirSync(inside(name))),
    RMDIR: (name) => void fs.rmdirSync(inside(name)),
  };

  let hungUp = false;
  const cuts = (moment, request, args) => (hungUp ||= gateway.hangsUp?.(moment, request, ...args) === true);
  for (const [request, carryOut] of Object.entries(requests)) {
    sftp.on(request, (id, ...args) => {
      if (cuts('before', request, args)) return hangUp();
      gateway.requests[request] = (gateway.requests[request] ?? 0) + 1;
      let answer;
      try {
        const usual = () => carryOut(...args);
        answer = (gateway.answers ? gateway.answers(request, usual, ...args) : usual()) ?? ['status', STATUS_CODE.OK];
      } catch (error) {
        answer = ['status', STATUS_BY_CODE[error.code] ?? STATUS_CODE.FAILURE];
      }
      if (cuts('after', request, args)) return hangUp();
      sftp[answer[0]](id, answer[1]);
    });
  }
  return () => {
    hungUp = true;
    for (const { fd } of handles.values()) if (fd !== undefined) fs.closeSync(fd);
    handles.clear();
  };
}

/**
 * A simulated SFTP gateway on loopback, in this process, with no protocol extensions. It serves `root`, by default a new
 * folder, under the same path on both sides, and nothing outside it. A relative path starts at `root`.
 *
 * Each habit is an option, and can be switched while it runs, as in `gateway.habits.noRename = true`:
 *
 * - `readsOnce`: a file is gone once it is opened for reading, and FSTAT on that handle fails.
 * - `noFstat`: FSTAT is not supported.
 * - `noTypeBits`: a listing gives permissions alone, so it does not tell a file from a folder.
 * - `collectsOnClose`: an upload is removed when it is closed, and added to `collected` as `{ name, bytes }`, with its
 *   path within `root`. One whose connection breaks before that is not collected.
 * - `hidesUploads`: what is uploaded meanwhile lies in `root`, but cannot be listed, examined, read or removed. It can
 *   be renamed, and stays hidden then.
 * - `noRename`, `noMkdir`: these requests are refused.
 *
 * `settings` are those of an `sftp` source or destination, without `path`. `requests` counts requests by kind, such as
 * `OPEN`. Set `hangsUp` to a function of `(moment, request, ...arguments)`, which is called `'before'` and `'after'` each
 * request is carried out: if it gives true, the connection is cut there without an answer.
 *
 * For any other habit, set `answers` to a function of `(request, usual, ...arguments)`. `usual()` carries the request out,
 * and gives its answer or throws. An error's `code` decides the status. `ident` is the name that the server announces.
 *
 * `algorithms` are all that it offers, as ssh2 takes them. Set `signsIn` to a function that answers each attempt to sign in.
 */
async function startSftpGateway({ port = 0, root, ident, algorithms, ...chosen } = {}) {
  const habits = Object.seal(Object.fromEntries(HABITS.map((habit) => [habit, false])));
  for (const [habit, on] of Object.entries(chosen)) {
    if (!Reflect.set(habits, habit, on)) throw new Error(`${habit} is none of the habits: ${HABITS.join(', ')}`);
  }
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-gateway-'));
  root ??= path.join(home, 'files');
  fs.mkdirSync(root, { recursive: true });
  const hostKey = makeKey(`${home}/host`);
  const account = { user: 'partner', password: randomBytes(12).toString('hex') };
  const gateway = { root, habits, collected: [], requests: {}, hangsUp: undefined, answers: undefined };
  const hidden = new Set();
  const sockets = new Map();

  const server = new Server(
    { hostKeys: [fs.readFileSync(`${home}/host`)], ident, algorithms },
    (client, { port: clientPort }) => {
      const socket = sockets.get(clientPort);
      client.on('error', () => undefined);
      client.on('authentication', (attempt) => {
        if (gateway.signsIn) return gateway.signsIn(attempt);
        const isKnown = attempt.username === account.user && attempt.password === account.password;
        return isKnown ? attempt.accept() : attempt.reject(['password']);
      });
      client.on('session', (acceptSession) =>
        acceptSession().on('sftp', (acceptSftp) => {
          const sftp = acceptSftp().on('error', () => undefined);
          const closeHandles = serve(sftp, gateway, hidden, () => socket.destroy());
          client.on('close', closeHandles);
        }),
      );
    },
  );
  const listener = net.createServer({ noDelay: true }, (socket) => {
    const { remotePort } = socket;
    sockets.set(remotePort, socket);
    socket.on('close', () => sockets.delete(remotePort));
    server.injectSocket(socket);
  });
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  gateway.port = listener.address().port;

  return Object.assign(gateway, {
    settings: { host: '127.0.0.1', port: gateway.port, ...account, hostKey },
    async stop() {
      for (const socket of sockets.values()) socket.destroy();
      await once(listener.close(), 'close');
      fs.rmSync(home, { recursive: true, force: true });
    },
  });
}

/** For `answers`: a file can be listed, as an empty folder. */
function listsFilesAsFolders(request, usual, subject) {
  if (request === 'OPENDIR' && fs.statSync(subject).isFile()) return ['handle', Buffer.from('file')];
  return request === 'READDIR' && String(subject) === 'file' ? refuse('EOF') : usual();
}

module.exports = { HABITS, listsFilesAsFolders, startSftpGateway };
