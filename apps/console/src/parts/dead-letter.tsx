import { useEffect, useRef, useState } from 'preact/hooks';
import type { Content, Correction, DeadLetter, DeadLetterDetail } from '#api';
import { apiPath } from '../api';
import { useReading } from '../reading';
import { indented, visible } from '../wording';
import { Action } from './action';
import { ContentText } from './content';
import { LetterActions, mend } from './mending';
import { Panel } from './panel';
import { Empty, Loaded } from './states';

/** A text box turns every line end into `\n`, so only text with one kind of them comes back as it was. */
function lineEndOf({ text, truncated, binary }: Content): string | undefined {
  const kinds = new Set(text.match(/\r\n|\r|\n/g));
  return truncated || binary || kinds.size > 1 ? undefined : ([...kinds][0] ?? '\n');
}

function readable(content: Content, form: DeadLetter['form']): Content {
  return form === 'message' ? content : { ...content, text: indented(content.text) };
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^.*,/, ''));
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
}

function Editor({ route, letter, onEnd }: { route: string; letter: DeadLetterDetail; onEnd: () => void }) {
  const { id, form, advice } = letter;
  const content = letter.content && readable(letter.content, form);
  const lineEnd = content && lineEndOf(content);
  const box = useRef<HTMLTextAreaElement>(null);
  const [file, setFile] = useState<File>();
  useEffect(() => box.current?.focus(), []);
  const picker = useRef<HTMLInputElement>(null);
  async function send() {
    const correction: Correction = file
      ? { base64: await base64Of(file) }
      : { content: (box.current?.value ?? '').replace(/\n/g, lineEnd ?? '\n') };
    // If it is refused, the operator goes on with the text, or chooses the file again once it is mended.
    if (picker.current) picker.current.value = '';
    setFile(undefined);
    const notice = await mend(['routes', route, 'dead', id, 'correct'], correction, 'Corrected and retried', 'dead');
    if (!notice.failed) onEnd();
    return notice;
  }
  return (
    <div class="editor">
      <p>{advice}</p>
      {lineEnd ? (
        <textarea
          ref={box}
          aria-label="Corrected content"
          defaultValue={content.text}
          disabled={!!file}
          rows={Math.min(24, content.text.split('\n').length + 3)}
          spellcheck={false}
        />
      ) : (
        content && (
          <p>
            This content cannot be edited here without changing other parts of it.{' '}
            <a href={apiPath(['content', id, 'download'])} download>
              Download it
            </a>
            , and upload it corrected.
          </p>
        )
      )}
      <footer>
        <label class="muted">
          {lineEnd ? 'Or upload' : 'Upload'} it as a file{' '}
          <input ref={picker} type="file" onChange={(event) => setFile(event.currentTarget.files?.[0])} />
        </label>
        <div class="actions">
          <button onClick={onEnd}>Cancel</button>
          <Action label="Save and retry" tone="primary" run={send} disabled={!lineEnd && !file} />
        </div>
      </footer>
    </div>
  );
}

/** What a letter was before it was corrected. */
function Original({ route, letter: { id, original } }: { route: string; letter: DeadLetterDetail }) {
  if (!original) return null;
  const { stage, error, form, content, unrestorable } = original;
  const restore = () => mend(['routes', route, 'dead', id, 'restore'], {}, 'Restored', 'dead');
  const confirm = {
    title: 'Go back to the original?',
    text: 'It stays a dead letter, with the content that it had at first. The last correction is deleted.',
  };
  return (
    <Panel
      title="Original"
      aside={<Action label="Restore" run={restore} confirm={confirm} disabled={!!unrestorable} />}
    >
      <p class="callout">
        <strong>Failed at {stage}:</strong> {visible(error)}
      </p>
      {unrestorable && <p class="callout warn">{unrestorable}</p>}
      <ContentText content={readable(content, form)} original="true" />
    </Panel>
  );
}

function Letter({ route, letter }: { route: string; letter: DeadLetter }) {
  const detail = useReading<DeadLetterDetail>(apiPath(['routes', route, 'dead', letter.id]), false);
  const [editing, setEditing] = useState(false);
  const actions = !editing && (
    <div class="actions">
      <button class="primary" onClick={() => setEditing(true)}>
        Correct
      </button>
      <LetterActions route={route} letter={letter} />
    </div>
  );
  return (
    <>
      <Panel title={detail.data?.original ? 'Dead letter, as last corrected' : 'Dead letter'} aside={actions}>
        <p class="callout bad">
          <strong>Failed at {letter.stage}:</strong> {visible(letter.error)}
        </p>
        {letter.unretryable && <p class="callout warn">It needs a correction: {visible(letter.unretryable)}</p>}
        <Loaded reading={detail}>
          {(data) => {
            if (editing) return <Editor route={route} letter={data} onEnd={() => setEditing(false)} />;
            return data.content ? (
              <ContentText content={readable(data.content, data.form)} />
            ) : (
              <Empty title="It has no content to show" />
            );
          }}
        </Loaded>
      </Panel>
      {detail.data && <Original route={route} letter={detail.data} />}
    </>
  );
}

/** A dead letter's cause and content, and the ways to mend it. */
export function DeadLetterPanel({ route, letter }: { route: string; letter?: DeadLetter }) {
  return letter ? <Letter key={letter.at} route={route} letter={letter} /> : null;
}
