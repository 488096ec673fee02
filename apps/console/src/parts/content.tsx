import type { Content } from '#api';
import { apiPath } from '../api';
import { useReading } from '../reading';
import { size, visible, visibleInColumns } from '../wording';
import { Panel } from './panel';
import { Loaded } from './states';

export function ContentText({ content, original }: { content: Content; original?: 'true' }) {
  const { id, destination, format, encoding, bytes, text, truncated, binary } = content;
  return (
    <>
      <pre class={format === 'fixed' ? 'columns' : undefined} tabIndex={0} aria-label="Content">
        {format === 'fixed' ? visibleInColumns(text) : visible(text)}
      </pre>
      <footer>
        <span class="muted">
          {[format, encoding, size(bytes)].join(' · ')}
          {truncated && ' · only the start is shown'}
          {binary && ' · some bytes are not text'}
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
