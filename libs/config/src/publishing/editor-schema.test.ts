import Ajv from 'ajv';
import { editorSchema } from './editor-schema';

test("an editor asks for no format on the acknowledgements' destination, and for no quotes around the kind", () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(editorSchema()));
  const read = { format: 'x12', acknowledge: { to: 'acks', kind: 999 } };
  const takes = (write) =>
    isValid({ routes: { r: { from: [{ http: {} }], read, to: { acks: { folder: { path: 'a' }, write } } } } });
  const writes = [{ newline: 'lf' }, { newline: 'lf', envelope: { startAt: 5 } }, { envelope: { sender: 'A' } }];
  expect(writes.map(takes)).toEqual([true, true, false]);
});
