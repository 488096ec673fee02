import { conformance, readMessage, writeBatch } from '../testing/conformance';

const read = { format: 'idoc-xml' };
const idoc =
  '<IDOC BEGIN="1"><EDI_DC40 SEGMENT="1"><DOCNUM>0001</DOCNUM></EDI_DC40>' +
  '<E1EDL20 SEGMENT="1"><VBELN>08</VBELN><E1EDL24 SEGMENT="1"/></E1EDL20></IDOC>\n';
const value = {
  '@BEGIN': '1',
  EDI_DC40: { '@SEGMENT': '1', DOCNUM: '0001' },
  E1EDL20: [{ '@SEGMENT': '1', VBELN: '08', E1EDL24: [{ '@SEGMENT': '1' }] }],
};
const packet = `<DELVRY03 xmlns="urn:sap">\n${idoc}${idoc}</DELVRY03>\n`;
const soap = (body) =>
  `<s:Envelope xmlns:s="urn:soap"><s:Header><Id>1</Id></s:Header><s:Body>${body}</s:Body></s:Envelope>`;
const written = async (items) => String(await writeBatch(read, items)).replace(/^.*\n/, '');

test.each(
  conformance([
    { name: 'a packet', read, message: packet, values: [value, value] },
    { name: 'SOAP', read, message: soap(packet), values: [value, value] },
  ]),
)('%s', (_title, check) => check());

test('segments without their attribute are lists all the same', () => {
  const { values } = readMessage(read, '<A><IDOC><EDI_DC40/><E1><F/><E2><G>1</G></E2></E1><E3>\n</E3></IDOC></A>');
  expect(values).toEqual([{ EDI_DC40: {}, E1: [{ F: '', E2: [{ G: '1' }] }], E3: [{}] }]);
});

test('XML with no IDoc is refused', () => {
  expect(readMessage(read, '<Orders><Order/></Orders>').error).toContain('no element at //IDOC; it has /Orders/Order');
});

test('IDocs leave their SOAP envelope behind', async () => {
  expect(await written(readMessage(read, soap(packet)).items)).toBe(packet);
});

test('a mapped IDoc gets its root, its attributes, and its control record first', async () => {
  expect(await written([{ value: { E1: [{ F: 1 }], EDI_DC40: { IDOCTYP: '/A/B' } } }])).toBe(
    '<_-A_-B>\n<IDOC BEGIN="1"><EDI_DC40 SEGMENT="1"><IDOCTYP>/A/B</IDOCTYP></EDI_DC40><E1 SEGMENT="1"><F>1</F></E1></IDOC>\n</_-A_-B>\n',
  );
  await expect(written([{ value: { E1: [] } }])).rejects.toThrow('no control record');
});
