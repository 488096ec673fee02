const { ACKNOWLEDGE_WITHIN_MS, RECEIVER_TIMEOUT_MS } = require('../setup');
const { DOCUMENTS } = require('./load');

/** The two routes of a standard. The partner's answers come into the one that takes its orders. */
function tradeRoutesOf({ standard, kind, inbound, outbound, acks, sets, bills }, { ceiling }, { receiver }, retry) {
  const mailbox = { folder: { path: `in/${inbound}`, every: '300ms', settle: '100ms', after: 'delete' } };
  const envelope = { sender: 'HUB', receiver: 'SHOP', acknowledgeWithin: `${ACKNOWLEDGE_WITHIN_MS}ms` };
  return {
    [inbound]: {
      from: [mailbox, { http: {} }],
      read: { format: standard, acknowledge: { to: acks, kind } },
      ceiling,
      to: {
        [acks]: { retry, folder: { path: `out/${acks}` } },
        [sets]: { batch: { count: 20, window: '500ms' }, write: { format: 'ndjson' }, folder: { path: `out/${sets}` } },
      },
    },
    [outbound]: {
      from: [{ http: {} }],
      read: { format: 'ndjson' },
      to: {
        [bills]: {
          batch: { count: DOCUMENTS, window: '500ms' },
          write: { format: standard, envelope },
          retry,
          http: { url: `${receiver.url}/${bills}`, timeout: `${RECEIVER_TIMEOUT_MS}ms` },
        },
      },
    },
  };
}

module.exports = { tradeRoutesOf };
