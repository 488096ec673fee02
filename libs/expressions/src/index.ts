export { compileCheck, compileExpression } from './compile-expression';
export { explainCheck } from './explain-check';
export type { Bindings, Evaluate, Expression } from './expression';
export { canonical, typeOf } from './operators';
export { BoundedRegExp } from './regex';
export { checkSetting, expressionSetting, recordExpressionSetting } from './setting';
export { escapeText, quotingBetween } from './quoting';
export { nameTable, type Lookup, type LookupTable } from './tables';
