import { connectors } from '../registry';

// Each connector has a `testing/fixture.ts`, by which the conformance suites reach a real server of its kind.
//
// One that has `places` exports `places`: by name, functions that start a server and give `{ place(), stop() }`. A place
// has `settings`, `put`, `get`, `remove` and `names`. The first name is the connector's kind.
//
// Any other exports `source` and `target`, as far as it has those uses. Each gives `{ settings, secrets, stop? }`, with
// `send(text, gateway, route)` for a source, and for a target `received()`, which gives the deliveries' texts in order.

export const fixtures = Object.fromEntries(connectors.map(({ kind }) => [kind, require(`../${kind}/testing/fixture`)]));
