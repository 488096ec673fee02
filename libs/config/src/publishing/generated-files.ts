import { editorSchema } from './editor-schema';
import { referencePage } from './reference';

/** What `npm run generate` writes, by path from the package's root. */
export function generatedFiles(): Record<string, string> {
  return { 'millrace.schema.json': `${editorSchema()}\n`, 'docs/configuration.md': `${referencePage()}\n` };
}
