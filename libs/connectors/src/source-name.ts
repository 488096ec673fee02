import { z } from 'zod';

/** The `name` setting, which every source has. */
export const sourceName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u, 'must be at most 64 letters, digits and _ . -')
  .optional()
  .describe('Names the source in traces and templates. Unset: its kind and position, such as `folder-1`.');
