// The partner's own writing of X12 and EDIFACT. A set or document is known by the `n` in its REF or RFF.

const BLANK = ' '.repeat(10);

/** `control` is the interchange's, and a group is `{ code, control, sets }` with each set's segments. */
function x12({ control, asksTa1, broken }, groups) {
  const [parties, number] = [['SHOP', 'HUB'].map((id) => `ZZ*${id.padEnd(15)}`), String(control).padStart(9, '0')];
  const segments = [
    `ISA*00*${BLANK}*00*${BLANK}*${parties.join('*')}*270105*1200*U*00401*${number}*${asksTa1 ? 1 : 0}*P*>`,
    ...groups.flatMap(({ code, control, sets }, at) => [
      `GS*${code}*SHOP*HUB*20270105*1200*${control}*X*004010`,
      ...sets.flat(),
      `GE*${sets.length + (broken === 'envelope count' && at === 0 ? 1 : 0)}*${control}`,
    ]),
    ...(broken === 'no trailer' ? [] : [`IEA*${groups.length}*${number}`]),
  ];
  return `${segments.join('~')}~`;
}

function edifact({ control, broken }, messages) {
  const trailer = `UNZ+${messages.length + (broken ? 1 : 0)}+${control}`;
  const segments = [`UNB+UNOA:3+SHOP+HUB+270105:1200+${control}`, ...messages.flat()];
  return `${[...segments, ...(broken === 'no trailer' ? [] : [trailer])].join("'")}'`;
}

const INTERCHANGES = {
  x12(interchange) {
    const setOf = ({ n, miscounted }) => [`ST*850*${n}`, `REF*ZZ*${n}`, `SE*${miscounted ? 4 : 3}*${n}`];
    const groups = interchange.groups.map(({ control, sets }) => ({ code: 'PO', control, sets: sets.map(setOf) }));
    return x12(interchange, groups);
  },
  edifact(interchange) {
    const messageOf = ({ n, miscounted }) => [`UNH+${n}+ORDERS:D:96A:UN`, `RFF+${n}`, `UNT+${miscounted ? 4 : 3}+${n}`];
    return edifact(interchange, interchange.items.map(messageOf));
  },
};

/** Each answers the interchange `control`, and rejects those of its `items` that are marked so. */
const ANSWERS = {
  x12({ control, items }) {
    const [count, accepted] = [items.length, items.filter(({ rejected }) => !rejected).length];
    const body = [
      `AK1*IN*${control}`,
      ...items.flatMap(({ place, rejected }) => [`AK2*810*${place}`, rejected ? 'AK5*R*5' : 'AK5*A']),
      `AK9*${accepted === count ? 'A' : accepted > 0 ? 'P' : 'R'}*${count}*${count}*${accepted}`,
    ];
    return x12({ control }, [{ code: 'FA', control, sets: [['ST*997*0001', ...body, `SE*${body.length + 2}*0001`]] }]);
  },
  edifact({ control, items }) {
    const body = [
      `UCI+${control}+HUB+SHOP+7`,
      ...items.map(({ place, rejected }) => `UCM+${place}+INVOIC:D:96A:UN+${rejected ? '4+13' : '7'}`),
    ];
    return edifact({ control }, [['UNH+1+CONTRL:D:3:UN', ...body, `UNT+${body.length + 2}+1`]]);
  },
};

const DOCUMENTS = {
  x12: (n) => ({ type: '810', version: '004010', segments: [{ tag: 'REF', REF01: 'ZZ', REF02: String(n) }] }),
  edifact: (n) => ({ type: 'INVOIC', version: 'D:96A', segments: [{ tag: 'RFF', RFF01: String(n) }] }),
};

module.exports = {
  answerBody: (answer) => ANSWERS[answer.standard](answer),
  interchangeBody: (interchange) => INTERCHANGES[interchange.standard](interchange),
  invoicesBody: ({ standard, items }) => items.map(({ n }) => `${JSON.stringify(DOCUMENTS[standard](n))}\n`).join(''),
};
