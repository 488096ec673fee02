const NAMES = ['Müller', 'Okafor', 'Lindqvist', 'García', 'Tanaka', 'Dubois', 'Kowalski', "O'Neill", 'Rossi', 'Haddad'];
const TRADES = ['Pumps', 'Logistik', 'Tools & Parts', 'Foods', 'Marine Supply', 'Électrique', 'Steel', 'Trading'];
const PARTS = ['VALVE', 'GASKET', 'BEARING', 'BOLT', 'HOSE', 'FILTER', 'SEAL', 'MOTOR'];

/** The same values for the same seed. */
function seeded(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (values) => values[below(values.length)];
  return {
    below,
    pick,
    company: () => `${pick(NAMES)} ${pick(TRADES)}`,
    part: () => `${pick(PARTS)}-${below(9000) + 100}`,
    time: () => new Date(Date.UTC(2026, 0, 1) + below(365 * 86_400) * 1000).toISOString(),
  };
}

const padded = (number, digits) => String(number).padStart(digits, '0');

module.exports = { padded, seeded };
