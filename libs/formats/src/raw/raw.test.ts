import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';

const read = { format: 'raw' };
const message = Buffer.from([0xff, 0xfe, 0, 10, 200]);

test.each(conformance([{ name: 'bytes', read, message, values: [{}] }]))('%s', (_title, check) => check());

test('bytes pass unchanged, text is encoded, and anything else is refused', async () => {
  const write = { ...read, encoding: 'ibm037' };
  expect(await writeBatch(write, readMessage(read, chunksOf(message, 2)).items)).toEqual(message);
  expect(await writeBatch(write, [{ value: 'A' }])).toEqual(Buffer.from([0xc1]));
  await expect(writeBatch(write, [{ value: { a: 1 } }])).rejects.toThrow('only a raw message or text');
});
