import { withoutUnused } from './script';

const lua = (name, ...body) => `local function ${name}(value)\n${body.map((line) => `${line}\n`).join('')}end\n`;

test('a script keeps the functions that it reaches, and no others', () => {
  const needed = lua('inner', '  if value then', '', '    return 1', '  end') + lua('outer', '  return inner(value)');
  const unneeded = lua('outerToo', '  return outerToo(value)') + lua('unused', '  return outerToo(value)');
  const oneLine = 'local function short(value) return tostring(value) end\n';
  expect(withoutUnused(`-- unused\n${oneLine}${needed}${unneeded}return outer(1)`)).toBe(
    `${oneLine}${needed}return outer(1)`,
  );
});
