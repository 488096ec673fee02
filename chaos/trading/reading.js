// The partner's own reading of the interchanges that it gets.

/** Gives `{ control, segments }`, or throws unless the body is one whole interchange. */
function interchangeOf(standard, body) {
  const [terminator, separator, last, at] = standard === 'x12' ? ['~', '*', 'IEA', 13] : ["'", '+', 'UNZ', 5];
  const texts = body.replace(/^UNA.{6}/, '').split(terminator);
  const segments = texts.slice(0, -1).map((segment) => segment.split(separator));
  const [header, trailer] = [segments[0], segments.at(-1)];
  if (texts.at(-1) !== '' || trailer?.[0] !== last || trailer[2] !== header[at])
    throw new Error('its header and trailer do not match');
  return { control: Number(header[at]), segments };
}

/** Each `{ n, place }`. The place is the document's own control number. */
function documentsOf({ segments }) {
  return segments.flatMap((segment, at) => {
    if (segment[0] === 'REF') return { n: Number(segment[2]), place: segments[at - 1][2] };
    return segment[0] === 'RFF' ? { n: Number(segment[1]), place: segments[at - 1][1] } : [];
  });
}

/** Each `{ of, verdict, sets }`: what it answers, its codes for the whole, and by `n` those for each set. */
function acknowledgementsOf({ segments }) {
  const found = [];
  const open = (of, ...codes) => found.push({ of, verdict: codes.filter(Boolean).join(' '), sets: {} });
  segments.forEach(([tag, ...elements], at) => {
    const last = found.at(-1);
    if (tag === 'TA1') open(`TA1 for ${Number(elements[0])}`, ...elements.slice(3));
    else if (tag === 'UCI') open(`CONTRL for ${elements[0]}`, ...elements.slice(3, 5));
    else if (tag === 'UCM') last.sets[elements[0]] = elements.slice(2, 4).join(' ');
    else if (tag === 'AK1') open(`${segments[at - 1][1]} for ${elements[1]}`);
    else if (tag === 'AK5' || tag === 'IK5') last.sets[segments[at - 1][2]] = elements.join(' ');
    else if (tag === 'AK9') last.verdict = elements.join(' ');
  });
  return found;
}

module.exports = { acknowledgementsOf, documentsOf, interchangeOf };
