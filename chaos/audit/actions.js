const { asChanged, named } = require('../setup');
const { goesTo } = require('./deliveries');
const { UNANSWERED } = require('./expectations');

/** Gone, purged, in another state, or not usable. */
const REFUSALS = [404, 409, 410, 422];
const UNUSABLE = ['correct to nothing', 'correct with the whole message'];

/** A server that cannot take a staged file holds the batch, and so does one that hides what became of it. */
function mayHold(destination, { cause }) {
  const mayBeUnfit = asChanged(destination).staging === 'none' || destination.habits?.includes('hidesUploads');
  return destination.holds ? /\b422\b/.test(cause) : mayBeUnfit && /staging/.test(cause);
}

/** The operator's mending must not hide a fault, so all that was dead or held needs a reason. */
function auditCauses({ route, letters = [], batches = [] }, { routes, destinations }, expectations, report) {
  for (const { id, error, items } of letters) {
    const entry = expectations.sent.get(items[0]);
    const hasReason = entry.message.earlierNames
      ? named(routes, route).habits.includes('readsOnce')
      : destinations.some((destination) => goesTo(destination, entry) && expectations.mayDie(destination, entry));
    if (!hasReason) report(3, `dead without a reason: ${id}, with item ${items[0]}: ${error}`);
  }
  for (const batch of batches) {
    if (batch.state === 'held' && !mayHold(named(destinations, batch.destination), batch))
      report(2, `held without a reason: ${batch.id} at ${batch.destination}: ${batch.cause}`);
  }
}

function auditAnswer({ kind, path, status, answer, letters, batches }, report) {
  const what = `${kind} (${path}) got ${status} ${JSON.stringify(answer)}`;
  if (status !== 200) {
    const isWrong = ![...UNANSWERED, ...REFUSALS].includes(status) || (kind === 'correct' && status === 422);
    if (isWrong) report(2, `wrongly refused: ${what}`);
  } else if (UNUSABLE.includes(kind)) report(2, `unusable, yet taken: ${what}`);
  else if (kind === 'replay') {
    if (answer.count !== batches[0].items.length) report(2, `miscounted: ${what} for ${batches[0].items.length} items`);
  } else if (answer.count > (letters ?? batches).length) {
    report(2, `more than was shown: ${what} for ${(letters ?? batches).length}`);
  }
}

function auditActions(actions, setup, expectations, report) {
  const discarded = new Set();
  for (const action of actions) {
    const { kind, letters = [], answer } = action;
    auditCauses(action, setup, expectations, report);
    auditAnswer(action, report);
    for (const { id } of letters) if (discarded.has(id)) report(2, `discarded, yet listed again: ${id}`);
    if (kind.startsWith('discard') && answer?.count === letters.length) for (const { id } of letters) discarded.add(id);
  }
}

module.exports = { auditActions };
