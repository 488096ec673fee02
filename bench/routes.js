// The settings that most cases share.

/** The wait for a file to settle, or for the next look, is not work. */
const PROMPT = { settle: '0ms', every: '20ms' };

const fromFolder = { from: [{ folder: { path: 'inbox', ...PROMPT } }], read: { format: 'ndjson' } };
const fromHttp = { from: [{ http: {} }] };

/** 20 keys, and batches of 1,000 or 1 s to NDJSON files. */
const toFiles = { key: 'region', batch: { count: 1000, window: '1s' }, folder: { path: 'outbox' } };

const configOf = (route, out) => ({ routes: { orders: { ...route, to: { out } } } });

module.exports = { configOf, fromFolder, fromHttp, PROMPT, toFiles };
