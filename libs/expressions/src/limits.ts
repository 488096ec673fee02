import { ItemError } from '#core';

export const MAX_RUNNING_MS = 2000;
/** Evaluations in progress at once, in an expression that calls its own functions. */
export const MAX_DEPTH = 10_000;
export const MAX_LIST_LENGTH = 1_000_000;

export const tooSlow = () => new ItemError(`it ran for more than ${MAX_RUNNING_MS / 1000} seconds`);
export const tooDeep = () => new ItemError('its functions call one another too deeply');
export const tooLong = () => new ItemError(`it makes a list of more than ${MAX_LIST_LENGTH} values`);
