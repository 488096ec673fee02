import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { visible } from '../wording';
import { notify, type Notice } from './notices';

interface Question {
  title: string;
  /** What will follow. */
  text: string;
}

interface ActionProps {
  label: string;
  run: () => Promise<Notice | undefined> | Promise<void>;
  tone?: 'primary' | 'danger';
  /** Asked first. */
  confirm?: Question;
  disabled?: boolean;
}

function Confirmation(props: Question & Pick<ActionProps, 'label' | 'tone'> & { onAnswer: (yes: boolean) => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={() => props.onAnswer(dialog.current?.returnValue === 'yes')}
    >
      <form method="dialog">
        <h2 id={titleId}>{props.title}</h2>
        <p>{visible(props.text)}</p>
        <div class="actions">
          <button value="no">Cancel</button>
          <button value="yes" class={`primary ${props.tone ?? ''}`}>
            {props.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** A button that does one thing at a time, and says how it ended. It asks and does what it stood for when pressed. */
export function Action({ label, run, tone, confirm, disabled }: ActionProps) {
  const [phase, setPhase] = useState<'idle' | 'asking' | 'busy'>('idle');
  const pressed = useRef({ run, confirm });
  async function act() {
    setPhase('busy');
    const notice = await pressed.current.run().catch((error: Error) => ({ text: error.message, failed: true }));
    if (notice) notify(notice);
    setPhase('idle');
  }
  const press = () => {
    if (phase !== 'idle') return;
    pressed.current = { run, confirm };
    if (confirm) setPhase('asking');
    else void act();
  };
  const question = phase === 'asking' && pressed.current.confirm;
  const onAnswer = (yes: boolean) => (yes ? void act() : setPhase('idle'));
  return (
    <>
      <button type="button" class={tone} disabled={disabled} aria-busy={phase === 'busy'} onClick={press}>
        {label}
      </button>
      {question && <Confirmation {...question} label={label} tone={tone} onAnswer={onAnswer} />}
    </>
  );
}
