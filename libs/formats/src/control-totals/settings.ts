import { z } from 'zod';
import { checkSetting, recordExpressionSetting } from '#expressions';

/** Spread into the read settings of a format whose reader gives its header and trailer to `ItemSink.frame`. */
export const controlSettings = {
  totals: z
    .record(z.string().regex(/^[A-Za-z]\w*$/, 'must be a name of letters and digits'), recordExpressionSetting)
    .optional()
    .describe("By name, what each item adds to one of the file's exact sums, which `verify` has as `$totals`."),
  verify: z
    .array(checkSetting)
    .min(1)
    .optional()
    .describe('Conditions on `$header`, `$trailer`, `$count` and `$totals`. Unless all hold, the file fails whole.'),
};

export type ControlSettings = z.output<z.ZodObject<typeof controlSettings>>;
