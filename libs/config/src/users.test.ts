import { exposureProblems } from './exposure';
import { inspectText } from './inspect';
import { guardsMetrics } from './users';

const ROUTES = 'routes: { orders: { from: [{ folder: { path: in } }], to: { d: { folder: { path: out } } } } }';
const inspect = (server) => inspectText(`server: ${server}\n${ROUTES}`, 'm.yaml', {});
const oidc = (more, issuer = 'https://id.example.com') =>
  `oidc: { issuer: '${issuer}', clientId: m, clientSecret: s, ${more} }`;
const BOB = 'bob: { token: b, role: viewer, routes: [orders] }';

test.each([
  ['url: https://example.com/millrace', 'server.url must have no user, path or query'],
  ['url: example.com', 'server.url must be a URL'],
  ['users: { ann: { token: s3cret } }', 'role'],
  [
    'token: s3cret, users: { ann: { token: s3cret, role: viewer } }',
    'server.users.ann.token is the same as server.token',
  ],
  ['users: { a: { token: s3cret, role: viewer }, b: { token: s3cret, role: operator } }', 'is the same as that of a'],
  ['users: { token: { token: a, role: viewer } }', 'Choose another'],
  ['users: { ann: { token: a, role: viewer, routes: [] } }', 'server.users.ann.routes'],
  [
    'token: t, users: { ann: { token: a, role: viewer, routes: [order] } }',
    'warning: server.users.ann.routes names order',
  ],
  [`users: { ${BOB} }`, 'nobody can read /metrics'],
  [oidc('roles: { viewer: [a] }', 'http://id.example.com'), 'issuer must start with https://'],
  [oidc('roles: {}'), 'nobody can sign in'],
  [`token: t, ${oidc('roles: { viewer: [a] }, routes: { b: [orders] }')}`, 'routes.b is not a group'],
])('`%s` is reported', (server, text) => {
  const { problems, describe } = inspect(`{ ${server} }`);
  expect(describe(problems)).toEqual([expect.stringContaining(text)]);
  expect(describe(problems)[0]).not.toContain('s3cret');
});

test.each([
  ['token: t', false],
  ['users: {}', false],
  ['users: { ann: { token: a, role: viewer } }', false],
  ['token: t, metrics: token', true],
  [`users: { ${BOB} }`, true],
  [`users: { ${BOB} }, metrics: open`, false],
  [oidc('roles: { viewer: [a] }, routes: { a: [orders] }'), true],
])('`%s` guards the API, and the metrics: %s', (server, guarded) => {
  const { config } = inspect(`{ ${server} }`);
  expect([exposureProblems(config, '0.0.0.0'), guardsMetrics(config.server)]).toEqual([[], guarded]);
});
