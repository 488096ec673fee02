import { gzip } from './gzip';
import type { Wrapper } from './wrapper';
import { zip } from './zip';

export const wrappers: readonly Wrapper[] = [gzip, zip];
