/** How long after it wakes a frozen worker may still send the calls that it had in hand. */
const WAKING_MS = 1000;
/** A call that hangs counts as open for this long, which is well before its sender times out or loses the lock of its job. */
const SURELY_OPEN_MS = 1000;
/** How much later than it left a call may be seen on a loaded machine. */
const TRANSIT_MS = 600;

/** Checks `concurrency` and `rate` against the times at which the receiver saw the calls. */
function auditCaps({ name, concurrency = Infinity, rate }, deliveries, faults, report) {
  const thaws = faults.filter(({ kind }) => kind === 'freeze').map(({ healedMs }) => healedMs);
  const calls = deliveries
    .filter(({ atMs }) => !thaws.some((thawMs) => atMs >= thawMs && atMs < thawMs + WAKING_MS))
    .sort((a, b) => a.atMs - b.atMs);
  // A call whose connection is cut has ended for its sender, though the receiver still works on it.
  const cuts = faults.filter(({ kind }) => kind === 'connections dropped').map(({ atMs }) => atMs);
  cuts.push(...faults.filter(({ kind }) => kind === 'receiver replies dropped').map(({ healedMs }) => healedMs));

  let ends = [];
  calls.forEach(({ id, atMs, answeredMs = Infinity }, at) => {
    const endMs = Math.min(answeredMs, atMs + SURELY_OPEN_MS, ...cuts.filter((cutMs) => cutMs > atMs - TRANSIT_MS));
    ends = [...ends.filter((otherMs) => otherMs > atMs), endMs];
    if (ends.length > concurrency) report(7, `over concurrency: ${id} made ${ends.length} calls at once at ${name}`);
    const spanMs = rate && at >= rate.count ? atMs - calls[at - rate.count].atMs : Infinity;
    if (spanMs < rate?.periodMs - TRANSIT_MS) {
      report(7, `over the rate: ${id} made ${rate.count + 1} calls in ${Math.round(spanMs)} ms at ${name}`);
    }
  });
}

module.exports = { auditCaps };
