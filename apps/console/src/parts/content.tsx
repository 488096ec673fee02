import type { Content } from '#api';
import { apiPath } from '../api';
import { useReading } from '../reading';
import { counted, size, sizeSent, visible, visibleInColumns } from '../wording';
import { FieldTables } from './field-tables';
import { Panel } from './panel';
import { Loaded } from './states';

export function ContentText({ content, original }: { content: Content; original?: 'true' }) {
  const { id, destination, format, encoding, bytes, text, truncated, binary, tables = [], compress } = content;
  const asText = (
    <pre class={format === 'fixed' ? 'columns' : undefined} tabIndex={0} aria-label="Content">
      {format === 'fixed' ? visibleInColumns(text) : visible(text)}
    </pre>
  );
  const shown = tables.reduce((sum, { records }) => sum + records.length, 0);
  const hasMoreRecords = shown > 0 && text.trimEnd().split('\n').length > shown;
  return (
    <>
      {tables.length === 0 ? (
        asText
      ) : (
        <>
          <FieldTables tables={tables} />
          <details class="as-text">
            <summary>As text</summary>
            {asText}
          </details>
        </>
      )}
      <footer>
        <span class="muted">
          {[format, encoding, destination ? sizeSent(bytes, compress) : size(bytes)].join(' · ')}
          {hasMoreRecords && ` · fields of the first ${counted(shown, 'record')}`}
          {truncated && ' · only the start is shown'}
          {binary && tables.length === 0 && ' · some bytes are not text'}
        </span>
        <a href={apiPath(['content', id, 'download'], { destination, original })} download>
          Download
        </a>
      </footer>
    </>
  );
}

/** What a batch holds, or an item as one destination gets it. */
export function ContentPanel({ id, destination }: { id: string; destination?: string }) {
  const reading = useReading<Content>(apiPath(['content', id], { destination }), false);
  return (
    <Panel title={destination ? `Content for ${destination}` : 'Content'}>
      <Loaded reading={reading}>{(content) => <ContentText content={content} />}</Loaded>
    </Panel>
  );
}
