export { compileExpression } from './compile-expression';
export type { Bindings, Evaluate, Expression } from './expression';
export { expressionSetting } from './setting';
