import { FatalError } from '#core';

/** Some of what the embedded store held cannot be got back, so its process must stop. */
export class DataLostError extends FatalError {}
