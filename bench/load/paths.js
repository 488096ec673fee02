// Maps orders by the product's compiled expressions.
const { compileExpression } = require('#expressions');

let fields;

exports.mapAll = (map, values) => {
  fields ??= Object.entries(map).map(([name, source]) => [name, compileExpression(source).value]);
  const bindings = {};
  return values.map((value) => {
    const mapped = {};
    for (const [name, evaluate] of fields) mapped[name] = evaluate(value, bindings);
    return mapped;
  });
};
