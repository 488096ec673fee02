import { z } from 'zod';
import { size, text, tls, url } from '#settings';
import { oneTransportFor } from './transports';

const nodes = z.array(z.string().regex(/^[^\s/@]+:\d{1,5}$/, 'must be host:port, such as valkey-0:6379')).min(1);

export const store = z.strictObject({
  url: url('redis', 'rediss', 'valkey', 'valkeys', 'unix')
    .optional()
    .describe('A Redis or Valkey server. With no `url`, `sentinel` or `cluster`, Millrace runs a server of its own.'),
  sentinel: z
    .strictObject({
      name: text.describe('The name under which the sentinels know the primary.'),
      nodes: nodes.describe('The sentinels, each as `host:port`.'),
      username: text.optional().describe('The ACL user on the sentinels.'),
      password: text.optional().describe('The password of the sentinels.'),
    })
    .optional()
    .describe('Finds the server through Sentinel.'),
  cluster: z
    .strictObject({ nodes: nodes.describe("Some of the cluster's nodes, each as `host:port`.") })
    .optional()
    .describe('Uses a cluster.'),
  username: text.optional().describe('The ACL user on the server.'),
  password: text.optional().describe('The password on the server.'),
  tls: tls.optional().describe("Connects with TLS. `{}` trusts the system's authorities."),
  prefix: z
    .string()
    .regex(/^[\w.:-]{1,64}$/, 'must be at most 64 letters, digits and _ . : -')
    .default('millrace')
    .describe('Starts every key, so that installations can share a server.'),
  durability: z
    .enum(['disk', 'provider', 'memory'])
    .default('disk')
    .describe(
      '`disk` refuses a server that cannot confirm that a write is on disk. `provider` trusts a service that makes writes durable by its own means. `memory` accepts that a crash loses them.',
    ),
  memory: size
    .optional()
    .describe("Intake stops before the store uses more. Unset: 70% of the server's `maxmemory`, or 1GiB without one."),
  spill: oneTransportFor('spill')
    .optional()
    .describe('Where payloads move that wait long. Unset: a folder under `--data` for the embedded store, else none.'),
});
