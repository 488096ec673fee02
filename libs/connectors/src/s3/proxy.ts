import { Agent as HttpAgent, type AgentOptions } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { isIPv6, type Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { S3Client } from '@aws-sdk/client-s3';
import { proxyFor } from '#http';

/** The method that Node lets an agent replace, which its types leave out. */
interface Connecting {
  createConnection(
    options: { host: string; port: number },
    done: (error: Error | null, socket?: Socket) => void,
  ): Socket | undefined;
}

interface SignedRequest {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  headers: Record<string, string>;
}

function withTunnels<Agent extends HttpAgent>(agent: Agent, protocol: 'http:' | 'https:', timeoutMs: number): Agent {
  const connecting = agent as unknown as Connecting;
  const connect = connecting.createConnection.bind(agent) as (options: object) => Socket;
  connecting.createConnection = (options, done) => {
    const { host, port } = options;
    const proxy = proxyFor(`${protocol}//${isIPv6(host) ? `[${host}]` : host}:${port}`);
    if (!proxy || proxy.forwardsAt) return connect(options);
    proxy
      .openTunnel(timeoutMs)
      .then((socket) => (protocol === 'https:' ? connect({ ...options, socket }) : socket))
      .then((socket) => done(null, socket), done);
    return undefined;
  };
  return agent;
}

/** Agents that open a tunnel to each host whose proxy needs one. The SDK also uses them to assume a role. */
export function tunnellingAgents(options: AgentOptions, connectTimeoutMs: number) {
  return {
    httpAgent: withTunnels(new HttpAgent(options), 'http:', connectTimeoutMs),
    httpsAgent: withTunnels(new HttpsAgent(options), 'https:', connectTimeoutMs),
  };
}

/** Addresses each signed request to its proxy, if that forwards whole requests. */
export function addForwarding(client: S3Client): void {
  client.middlewareStack.add(
    (next) => async (args) => {
      const request = args.request as SignedRequest;
      const origin = `${request.protocol}//${request.hostname}${request.port ? `:${request.port}` : ''}`;
      const proxy = proxyFor(origin);
      if (!proxy?.forwardsAt) return next(args);
      const { hostname, port } = proxy.forwardsAt;
      const headers = { ...request.headers, ...proxy.headers };
      const result = await next({
        ...args,
        request: { ...request, hostname, port: Number(port) || 80, path: origin + request.path, headers },
      });
      const { statusCode, body } = result.response as { statusCode: number; body: Readable };
      if (statusCode !== 407) return result;
      body.destroy();
      throw proxy.refusal(statusCode);
    },
    { step: 'deserialize', priority: 'low' },
  );
}
