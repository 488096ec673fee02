// Times a module's `mapAll`, in a process of its own.
const assert = require('node:assert/strict');
const { orders } = require('../inputs/orders');
const { MAP, mapOrder } = require('../routes');
const { stopwatch } = require('../usage');

exports.time = async (module, seconds) => {
  const { mapAll } = require(`../${module}`);
  const values = JSON.parse(JSON.stringify([...Array(2000).keys()].map(orders(1))));
  assert.equal(JSON.stringify(await mapAll(MAP, values)), JSON.stringify(values.map(mapOrder)));
  const elapsed = stopwatch();
  let items = 0;
  while (elapsed() < seconds) items += (await mapAll(MAP, values)).length;
  return { rate: items / elapsed() };
};
