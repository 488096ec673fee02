import { z } from 'zod';

export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "must be a header's name, with no space or colon");

export const headerValue = z.string().regex(/^[\t -~\xa0-\xff]*$/, 'must be one line of Latin-1 text');
