export { compileExpression } from './compile-expression';
export type { Bindings, Evaluate, Expression } from './expression';
export { canonical, typeOf } from './operators';
export { BoundedRegExp } from './regex';
export { expressionSetting } from './setting';
