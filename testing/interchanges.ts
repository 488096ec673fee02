// Small X12 and EDIFACT interchanges from SHOP to PLANT.

export const set = (control, se = `SE*3*${control}~`, type = '850') =>
  `ST*${type}*${control}~BEG*00*SA*${control}~${se}`;

export function group(control, sets, { ge = `GE*${sets.length}*${control}~`, kind = 'PO', version = '004010' } = {}) {
  return `GS*${kind}*SHOPAPP*PLANTAPP*20260102*0304*${control}*X*${version}~${sets.join('')}${ge}`;
}

export function interchange(control, groups, { ta1 = 0, iea = undefined, version = 'U*00401', usage = 'P' } = {}) {
  const number = String(control).padStart(9, '0');
  const parties = `01*${'SHOP'.padEnd(15)}*ZZ*${'PLANT'.padEnd(15)}`;
  const isa = `ISA*00*          *00*          *${parties}*260102*0304*${version}*${number}*${ta1}*${usage}*>~`;
  return `${isa}${groups.join('')}${iea ?? `IEA*${groups.length}*${number}~`}`;
}

export const message = (reference, unt = `UNT+3+${reference}'`, type = 'ORDERS:D:96A:UN') =>
  `UNH+${reference}+${type}'BGM+220+${reference}'${unt}`;

export function edifact(messages, unz = `UNZ+${messages.length}+R7'`) {
  return `UNB+UNOC:3+SHOP:14+PLANT:ZZZ+260102:0304+R7'${messages.join('')}${unz}`;
}
