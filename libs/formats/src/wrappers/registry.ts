import { gzip } from './gzip';
import type { Wrapper } from './wrapper';

export const wrappers: readonly Wrapper[] = [gzip];
