import { answersOf, formatNamed } from '#formats';
import { withAnswer } from './outcome';

const ISA = `ISA*00*${' '.repeat(10)}*00*${' '.repeat(10)}*ZZ*SHOP*ZZ*US*270105*1200*U*00401*000000009*0*P*>~`;

function answersIn(format, text, settings = {}) {
  const { readSettings, reader } = formatNamed(format);
  const found = [];
  const reading = reader(readSettings.parse({ format, acceptMiscounts: true, ...settings }))({
    item: ({ value }) => found.push(...answersOf(value)),
    answer: (answer) => found.push(answer),
    fault: (error) => found.push(error),
  });
  reading.push(Buffer.from(text));
  reading.end();
  return found;
}

const x12 = (body, type = '997', settings = {}) =>
  answersIn(
    'x12',
    `${ISA}GS*FA*S*U*20270105*1200*9*X*004010~ST*${type}*1~AK1*IN*007~${body}~SE*1*1~GE*1*9~IEA*1*9~`,
    settings,
  )[0];
const ta1 = (verdict) => answersIn('x12', `${ISA}TA1*000000007*270105*1100*${verdict}~IEA*0*9~`)[0];
const contrl = (body) =>
  answersIn(
    'edifact',
    `UNB+UNOA:2+SHOP+US+270105:1200+9'UNH+1+CONTRL:D:3:UN'UCI+07+US:14+SHOP:14+${body}'UNT+1+1'UNZ+1+9'`,
  )[0];

/** Of an interchange with three documents. */
const after = (...answers) =>
  answers.reduce((known, answer) => withAnswer(known, 3, answer, 'message', 0), { answers: [] });

test('an answer names the interchange by its own parties, and by a number without leading zeros', () => {
  const ours = { sender: 'US', receiver: 'SHOP', control: '7' };
  expect(x12('AK9*A*3*3*3')).toMatchObject({ ...ours, group: 'IN', groupParties: { sender: 'U', receiver: 'S' } });
  expect(ta1('A*000')).toMatchObject(ours);
  expect(contrl('7')).toMatchObject(ours);
  expect([x12('AK9*Q*3*3*3').verdict, x12('AK2*810*1').verdict]).toEqual([undefined, undefined]);
});

test.each([
  ['AK9*A*3*3*3', 'accepted', undefined],
  ['AK2*810*000002~AK5*E*5~AK9*E*3*3*3', 'accepted', undefined],
  ['AK9*R*3*3*0*2', 'rejected', undefined],
  ['AK2*810*1~AK5*A~AK9*R*3*2*0*5', 'rejected', undefined],
  ['AK2*810*000002~AK5*R*5~AK9*P*3*3*2', 'partial', [1]],
  ['AK2*810*0003~AK5*R~AK9*E*3*3*2', 'partial', [2]],
  ['AK2*810*2~AK5*A~AK9*P*3*3*1', 'partial', [0, 2]],
  ['AK2*810*1~AK5*R~AK2*810*2~AK5*R~AK2*810*3~AK5*X~AK9*P*3*3*0', 'rejected', [0, 1, 2]],
  ['AK2*810*2~AK5*R~AK9*R*1*1*0', 'partial', [1]],
  // These do not say which documents are rejected.
  ['AK9*P*3*3*2', 'partial', undefined],
  ['AK2*810*2~AK5*R~AK9*P*3*3*1', 'partial', undefined],
  ['AK2*810*4~AK5*R~AK9*P*3*3*2', 'partial', undefined],
])('the 997 %s is %s', (body, state, rejected) => {
  const { outcome } = after(x12(body));
  expect([outcome.state, outcome.rejected]).toEqual([state, rejected]);
});

test('codes are put in words, also where loops nest the segments', () => {
  const body = 'AK2*810*2~IK3*N1*4*1000A*8~IK4*2>1*93*7*XX~IK3*TDS*9**I6~IK5*R*5*77~AK9*P*3*3*2';
  const { outcome } = after(x12(body, '999', { loops: { AK2: [{ IK3: ['IK4'] }, 'IK5'] } }));
  expect(outcome.errors).toEqual([
    [
      1,
      [
        'one or more segments are in error (code 5)',
        'ask the partner what the code means (code 77)',
        'segment 4 (N1, loop 1000A): it has errors in its elements (code 8)',
        'segment 4 (N1, loop 1000A), element 2, component 1, "XX": its code is invalid (code 7)',
        'segment 9 (TDS): the implementation guide requires it here, and it is missing (code I6)',
      ],
    ],
  ]);
  expect(outcome.text).toMatch(/^The 999 rejects 1 of 3 documents: document 2: one or more segments/);
});

test('a CONTRL rejects at the level of the interchange, the group or a message', () => {
  expect(after(contrl('7')).outcome.state).toBe('accepted');
  expect(after(contrl('4+23+UNB+3')).outcome.text).toBe(
    "The CONTRL rejects the interchange: UNB, element 3: the interchange's sender is unknown (code 23)",
  );
  expect(after(contrl("7'UCF+7+US+SHOP+4+29")).outcome.state).toBe('rejected');
  expect(after(contrl("7'UCM+000003+INVOIC:D:96A:UN+4'UCS+5'UCD+39+2:1")).outcome).toMatchObject({
    state: 'partial',
    rejected: [2],
    errors: [[2, ['segment 5, element 2, component 1: an element is too long (code 39)']]],
  });
});

test('a later answer decides, unless it is a repeat or is only about the envelope', () => {
  const [accepts, rejects] = [x12('AK9*A*3*3*3'), x12('AK9*R*3*3*0')];
  const stateAfter = (...answers) => after(...answers).outcome?.state;
  expect(stateAfter(rejects, accepts)).toBe('accepted');
  expect(stateAfter(rejects, accepts, rejects)).toBe('accepted');
  expect(stateAfter(ta1('A*000'))).toBeUndefined();
  expect(stateAfter(ta1('R*006'))).toBe('rejected');
  expect(stateAfter(accepts, ta1('R*025'))).toBe('accepted');
  expect([stateAfter(contrl('8')), stateAfter(contrl('8'), contrl('4')), stateAfter(contrl('4'), contrl('8'))]).toEqual(
    ['accepted', 'rejected', 'rejected'],
  );
  const singly = ['AK2*810*1~AK5*R~AK9*R*1*1*0', 'AK2*810*2~AK5*A~AK9*A*1*1*1'].map((body) => x12(body));
  expect(after(...singly).outcome).toMatchObject({ state: 'partial', rejected: [0] });
});

test('an answer on some documents says nothing of the others', () => {
  const [first, second, third] = [1, 2, 3].map((n) => x12(`AK2*810*${n}~AK5*A~AK9*A*1*1*1`));
  const waiting = after(first, ta1('A*000'), third);
  expect(waiting.outcome).toBeUndefined();
  expect(waiting.answers[2].text).toBe('The 997 leaves 1 of 3 documents without an answer, and accepts the rest');
  expect(after(first, ta1('A*000'), third, second).outcome.state).toBe('accepted');
  expect(after(x12('AK9*R*3*3*0'), second).outcome).toMatchObject({ state: 'partial', rejected: [0, 2] });
  expect(after(x12('AK9*P*3*3*1'), second).outcome.state).toBe('partial');
});

test('the codes for security segments, dates and dependencies have words too', () => {
  expect([...x12('AK9*R*3*3*0*23*30').causes, ...contrl('4+48').causes]).toEqual([
    'the security segment S3E is missing (code 23)',
    "the group's date is invalid (code 30)",
    'a dependency between elements is violated (code 48)',
  ]);
});
