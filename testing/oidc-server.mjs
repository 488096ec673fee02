// An OpenID provider for `startProvider`. Its own sign-in pages would load fonts from the internet, so it has a plain one.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import Provider from 'oidc-provider';

const { tls, client, accounts } = JSON.parse(process.argv[2]);
const server = createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) });
await once(server.listen(0, '127.0.0.1'), 'listening');
const issuer = `https://localhost:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [client],
  jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
  claims: { email: ['email'], groups: ['groups'] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  renderError: (context, problem) => void (context.body = problem),
});

async function interact(request, response) {
  const query = new URL(request.url, issuer).searchParams;
  if (query.has('cancel')) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const accountId = query.get('account');
  if (!accountId) {
    const form =
      '<input name="account" aria-label="Account"><button>Continue</button><button name="cancel">Cancel</button>';
    return response.setHeader('content-type', 'text/html').end(`<form>${form}</form>`);
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

const serve = provider.callback();
server.on('request', (request, response) =>
  (request.url.startsWith('/interaction/') ? interact : serve)(request, response),
);
process.send(issuer);
