/** By the kind of fault, what each process has to make of the configuration, and what the API may answer. */
const RIGHT = { outcome: 'reloaded', statuses: [200] };
/** The process with the wrong file may be killed, or count as gone, before it has told the API. */
const WRONG = { outcome: 'refused', statuses: [422, 200] };

function auditReloads(faults, report) {
  for (const { kind, outcomes = [], status, afterRemoval = [] } of faults) {
    const wanted = kind === 'reload refused' ? WRONG : RIGHT;
    for (const { pid, outcome, errors = '' } of outcomes) {
      if (outcome !== 'ended' && outcome !== wanted.outcome)
        report(2, `wrongly ${outcome}: the configuration of "${kind}", by process ${pid} ${errors}`);
    }
    if (status && !wanted.statuses.includes(status)) report(2, `reload answered with ${status}: for "${kind}"`);
    for (const answered of afterRemoval)
      if (answered !== 404 && answered !== 0) report(2, `removed, yet served: a gateway answered ${answered}`);
  }
}

/** A gateway that nobody has stopped may be slow, or be without its store. It has no other reason to turn a request away. */
function wasDropped({ status, body, timedOut, wasSteady }) {
  return wasSteady && (status === 0 ? !timedOut : status === 503 && !/store/i.test(body));
}

module.exports = { auditReloads, wasDropped };
