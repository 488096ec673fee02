import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useMayAct } from '../session';
import { visible } from '../wording';
import { notify, type Notice } from './notices';

/** The usual limit for the two clicks of a double click. */
const DOUBLE_CLICK_MS = 500;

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

/** Whether the label has only just changed, as from Pause to Resume, so that a click was meant for the one before. */
function useIsNew(label: string): boolean {
  const [known, setKnown] = useState(label);
  useEffect(() => {
    const timer = setTimeout(() => setKnown(label), DOUBLE_CLICK_MS);
    return () => clearTimeout(timer);
  }, [label]);
  return label !== known;
}

/** A button that does one thing at a time, and says how it ended. It asks and does what it stood for when pressed. */
export function ActionButton({ label, run, tone, confirm, disabled }: ActionProps) {
  const [phase, setPhase] = useState<'idle' | 'asking' | 'busy'>('idle');
  const pressed = useRef({ run, confirm });
  const isNew = useIsNew(label);
  async function act() {
    setPhase('busy');
    const notice = await pressed.current.run().catch((error: Error) => ({ text: error.message, failed: true }));
    if (notice) notify(notice);
    setPhase('idle');
  }
  const press = ({ detail: clicks }: MouseEvent) => {
    if (phase !== 'idle' || isNew || clicks > 1) return;
    pressed.current = { run, confirm };
    if (confirm) setPhase('asking');
    else void act();
  };
  const question = phase === 'asking' && pressed.current.confirm;
  const onAnswer = (yes: boolean) => (yes ? void act() : setPhase('idle'));
  return (
    <>
      <button
        type="button"
        class={tone}
        disabled={disabled}
        aria-disabled={isNew || undefined}
        aria-busy={phase === 'busy'}
        onClick={press}
      >
        {label}
      </button>
      {question && <Confirmation {...question} label={label} tone={tone} onAnswer={onAnswer} />}
    </>
  );
}

/** What only an operator is offered. */
export function Action(props: ActionProps) {
  return useMayAct() ? <ActionButton {...props} /> : null;
}
