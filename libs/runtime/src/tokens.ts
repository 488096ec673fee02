// For `@Inject`. `Store`, `Lifecycle` and `FrontHandler` are injected by their class.

/** The whole configuration. The store has the routes that this process serves. */
export const CONFIG = Symbol('config');
export const LOG = Symbol('log');
