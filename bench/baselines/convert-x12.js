// The plain script for X12 to X12: takes each segment apart, joins it again, and writes a file for each 1,000 sets. It
// makes no envelopes, and checks and stores nothing.
const { groupsIn } = require('./groups');
const { emptyInbox, linesOf } = require('./inbox');

exports.run = (folders) =>
  emptyInbox(folders, (file) => {
    const groups = groupsIn(folders.outbox);
    let [segments, sets] = [[], 0];
    for (const lines of linesOf(file)) {
      for (const line of lines) {
        const elements = line.slice(0, -1).split('*');
        if (elements[0] === 'ST') segments = [];
        segments.push(elements);
        if (elements[0] !== 'SE') continue;
        groups.add(segments.map((segment) => `${segment.join('*')}~`).join(''), 'sets');
        sets++;
      }
    }
    groups.flush();
    return sets;
  });
