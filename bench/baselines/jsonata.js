// Maps orders by JSONata itself, with one expression that is parsed once.
const jsonata = require('jsonata');

let expression;

exports.mapAll = async (map, values) => {
  expression ??= jsonata(`{${Object.entries(map).map(([name, source]) => `"${name}": ${source}`)}}`);
  const mapped = [];
  for (const value of values) mapped.push(await expression.evaluate(value));
  return mapped;
};
