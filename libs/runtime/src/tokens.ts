// For `@Inject`. `Store`, `Lifecycle` and `FrontHandler` are injected by their class.

/**
 * The whole configuration. A reload replaces those of its sections that have changed, so read them at each use. The store
 * has the routes that this process serves.
 */
export const CONFIG = Symbol('config');
export const LOG = Symbol('log');
