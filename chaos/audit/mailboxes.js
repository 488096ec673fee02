const { asChanged } = require('../setup');

/** Where a file has to end up under an `after`: in one of the places that were surveyed, or `nowhere`. */
function placeUnder(after, { broken }, { habits }) {
  if (habits?.includes('readsOnce')) return 'nowhere';
  if (after === 'keep') return 'mailbox';
  return broken ? 'unreadable' : after === 'archive' ? 'archive' : 'nowhere';
}

/** Each file lies whole where `after` says, and nothing else lies there. One that came before a change may follow either. */
function auditMailbox(route, files, found, report) {
  for (const file of files) {
    const settings = [asChanged(route), ...(file.afterChange ? [] : [route])];
    const allowed = settings.map(({ after }) => placeUnder(after, file, route));
    const places = found.flatMap(({ hash, place }) => (hash === file.hash ? place : [])).join() || 'nowhere';
    if (!allowed.includes(places))
      report(
        2,
        `misplaced: ${file.name} of ${route.name}, with item ${file.items[0].n}, is in ${places}, not ${allowed}`,
      );
  }
  for (const { hash, name, place } of found)
    if (!files.some((file) => file.hash === hash)) report(2, `never written: ${name} in the ${place} of ${route.name}`);
}

module.exports = { auditMailbox };
