import fs from 'node:fs';
import { startSftpServer } from '../../../../../testing/sftp-server';
import { startTcpProxy } from '../../../../../testing/tcp-proxy';
import { folderAt } from '../../testing/folder-at';

async function sftpKind(without) {
  const server = await startSftpServer({ without });
  const proxy = await startTcpProxy(server.port);
  return {
    server,
    proxy,
    stop: () => Promise.all([server.stop(), proxy.stop()]),
    place() {
      const root = fs.mkdtempSync(`${server.root}/place-`);
      return {
        ...folderAt(root),
        settings: { kind: 'sftp', ...server.settings, port: proxy.port, connections: 2, path: root },
      };
    },
  };
}

export const places = {
  sftp: () => sftpKind([]),
  'sftp without extensions': () => sftpKind(['posix-rename', 'fsync', 'limits']),
};
