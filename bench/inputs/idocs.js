// Packets of DELVRY03 IDocs of 2 to 4 KB each, without indentation, as SAP sends them.
const { cachedFile } = require('./cache');
const { padded, seeded } = require('./random');

function segment(name, fields, children = []) {
  const elements = Object.entries(fields).map(([field, value]) =>
    value === '' ? '' : `<${field}>${String(value).replaceAll('&', '&amp;')}</${field}>`,
  );
  return `<${name} SEGMENT="1">${elements.join('')}${children.join('')}</${name}>`;
}

function idoc({ below, pick, company, part, time }, number) {
  const [day, clock] = time().replace(/[-:]/g, '').split(/[T.]/);
  const weight = () => (below(900_000) / 1000).toFixed(3);
  const control = segment('EDI_DC40', {
    ...{ TABNAM: 'EDI_DC40', MANDT: '100', DOCNUM: padded(number, 16), DOCREL: '750', STATUS: '30', DIRECT: '1' },
    ...{ OUTMOD: '2', IDOCTYP: 'DELVRY03', MESTYP: pick(['DESADV', 'DESADV', 'SHPORD', 'WHSORD']) },
    ...{ SNDPOR: 'SAPERP', SNDPRT: 'LS', SNDPRN: 'ERPCLNT100', RCVPOR: 'XMLFILE', RCVPRT: 'LS', RCVPRN: 'AS400WH' },
    ...{ CREDAT: day, CRETIM: clock, SERIAL: day + clock },
  });
  const partner = (role) =>
    segment('E1ADRM1', {
      ...{ PARTNER_Q: role, PARTNER_ID: padded(below(1e6), 10), LANGUAGE: pick(['DE', 'EN', 'FR']), NAME1: company() },
      STREET1: `${pick(['Hafenstraße', 'Mill Lane', 'Rue du Port'])} ${below(200) + 1}`,
      ...{
        POSTL_COD1: padded(below(1e5), 5),
        CITY1: pick(['Köln', 'Leeds', 'Lyon']),
        COUNTRY1: pick(['DE', 'GB', 'FR']),
      },
    });
  const line = (_, at) =>
    segment('E1EDL24', {
      ...{
        POSNR: padded(10 * at + 10, 6),
        MATNR: part(),
        ARKTX: `Spare part for ${part()}`,
        WERKS: pick([1000, 1200]),
      },
      ...{ LGORT: '0001', CHARG: pick(['', `B${below(9999)}`]), LFIMG: `${below(500) + 1}.000`, VRKME: 'PCE' },
      ...{ NTGEW: weight(), BRGEW: weight(), GEWEI: 'KGM', EAN11: `40${padded(below(1e9), 11)}` },
    });
  const delivery = segment(
    'E1EDL20',
    { VBELN: padded(number % 1e10, 10), VSTEL: '1000', VKORG: '1000', INCO1: 'DAP', BTGEW: weight(), GEWEI: 'KGM' },
    [
      ...['AG', 'WE'].map(partner),
      segment('E1EDT13', { QUALF: '007', NTANF: day, NTANZ: clock, NTEND: day, NTENZ: clock }),
      ...Array.from({ length: 2 + below(7) }, line),
    ],
  );
  return `<IDOC BEGIN="1">${control}${delivery}</IDOC>\n`;
}

function idocPacket(items, seed = 1) {
  const random = seeded(seed);
  const envelope = { head: '<?xml version="1.0" encoding="UTF-8"?>\n<DELVRY03>', tail: '</DELVRY03>\n' };
  const idocAt = (index) => idoc(random, seed * 1e8 + index);
  return { items, files: [cachedFile(`idocs-${seed}-${items}.xml`, items, idocAt, envelope)] };
}

module.exports = { idoc, idocPacket };
