import { useEffect, useRef, useState } from 'preact/hooks';
import type { Content, Correction, DeadLetter, DeadLetterDetail } from '#api';
import { apiPath } from '../api';
import { useReading } from '../reading';
import { useMayAct } from '../session';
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

interface EditorProps {
  route: string;
  /** As it was when the correction was begun. */
  letter: DeadLetterDetail;
  /** As it is now, if it is still dead. */
  present: DeadLetter | undefined;
  onEnd: () => void;
}

/** What someone else has done to a letter while it was being corrected. */
function Meanwhile({ letter, present }: Pick<EditorProps, 'letter' | 'present'>) {
  if (present?.at === letter.at) return null;
  return (
    <p class="callout warn" role="alert">
      {present
        ? 'Someone else has tried it meanwhile, and it is dead again. Your correction can still be saved.'
        : 'Someone else has retried or discarded it meanwhile. Your correction stays here, and can be saved if it dies again.'}
    </p>
  );
}

function Editor({ route, letter, present, onEnd }: EditorProps) {
  const { id, form, advice } = letter;
  const content = letter.content && readable(letter.content, form);
  const lineEnd = content && lineEndOf(content);
  const box = useRef<HTMLTextAreaElement>(null);
  const [file, setFile] = useState<File>();
  const [isSending, setSending] = useState(false);
  useEffect(() => box.current?.focus(), []);
  const picker = useRef<HTMLInputElement>(null);
  async function send() {
    const correction: Correction = file
      ? { base64: await base64Of(file) }
      : { content: (box.current?.value ?? '').replace(/\n/g, lineEnd ?? '\n') };
    // If it is refused, the operator goes on with the text, or chooses the file again once it is mended.
    if (picker.current) picker.current.value = '';
    setFile(undefined);
    setSending(true);
    try {
      const notice = await mend(['routes', route, 'dead', id, 'correct'], correction, 'Corrected and retried', 'dead');
      onEnd();
      return notice;
    } finally {
      setSending(false);
    }
  }
  return (
    <div class="editor">
      {!isSending && <Meanwhile letter={letter} present={present} />}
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
          <Action label="Save and retry" tone="primary" run={send} disabled={!present || (!lineEnd && !file)} />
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

function titleOf(detail: DeadLetterDetail | undefined): string {
  return detail?.original ? 'Dead letter, as last corrected' : 'Dead letter';
}

function Failure({ letter: { stage, error, unretryable } }: { letter: DeadLetter }) {
  return (
    <>
      <p class="callout bad">
        <strong>Failed at {stage}:</strong> {visible(error)}
      </p>
      {unretryable && <p class="callout warn">It needs a correction: {visible(unretryable)}</p>}
    </>
  );
}

function Letter(props: { route: string; letter: DeadLetter; onCorrect: (detail?: DeadLetterDetail) => void }) {
  const { route, letter, onCorrect } = props;
  const detail = useReading<DeadLetterDetail>(apiPath(['routes', route, 'dead', letter.id]), false);
  const actions = useMayAct() && (
    <div class="actions">
      <button class="primary" disabled={!detail.data} onClick={() => onCorrect(detail.data)}>
        Correct
      </button>
      <LetterActions route={route} letter={letter} />
    </div>
  );
  return (
    <>
      <Panel title={titleOf(detail.data)} aside={actions}>
        <Failure letter={letter} />
        <Loaded reading={detail}>
          {({ content, form }) =>
            content ? <ContentText content={readable(content, form)} /> : <Empty title="It has no content to show" />
          }
        </Loaded>
      </Panel>
      {detail.data && <Original route={route} letter={detail.data} />}
    </>
  );
}

/** A dead letter's cause and content, and the ways to mend it. A correction that is being typed outlasts the letter. */
export function DeadLetterPanel({ route, letter }: { route: string; letter?: DeadLetter }) {
  const [corrected, setCorrected] = useState<DeadLetterDetail>();
  if (!corrected)
    return letter ? <Letter key={letter.at} route={route} letter={letter} onCorrect={setCorrected} /> : null;
  return (
    <>
      <Panel title={titleOf(corrected)}>
        <Failure letter={letter ?? corrected} />
        <Editor route={route} letter={corrected} present={letter} onEnd={() => setCorrected(undefined)} />
      </Panel>
      <Original route={route} letter={corrected} />
    </>
  );
}
