import { startS3Server } from '../../../../../testing/s3-server';
import { startTcpProxy } from '../../../../../testing/tcp-proxy';

export const places = {
  async s3() {
    const server = await startS3Server();
    const proxy = await startTcpProxy(server.port);
    Object.assign(process.env, server.env);
    let count = 0;
    return {
      server,
      proxy,
      stop: () => Promise.all([server.stop(), proxy.stop()]),
      place() {
        const prefix = `place-${++count}/`;
        return {
          settings: { kind: 's3', ...server.settings, endpoint: `http://127.0.0.1:${proxy.port}`, prefix },
          put: (name, content) => server.put(prefix + name, content),
          get: (name) => server.get(prefix + name),
          remove: (name) => server.remove(prefix + name),
          names: async () => (await server.keys(prefix)).map((key) => key.slice(prefix.length)).sort(),
        };
      },
    };
  },
};
