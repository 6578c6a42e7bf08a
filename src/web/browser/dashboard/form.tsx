import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../../errors.ts';

interface Props {
  action: string;
  isDisabled?: boolean;
  submit(fields: Record<string, string>): Promise<unknown>;
  children?: ComponentChildren;
}

/** Fields and a button, which waits for the server and shows its refusal. */
export function Form({ action, isDisabled, submit, children }: Props): JSX.Element {
  const [isBusy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const send = (form: HTMLFormElement): void => {
    setBusy(true);
    setRefusal(undefined);
    submit(Object.fromEntries(new FormData(form)) as Record<string, string>)
      .catch((error) => setRefusal(messageOf(error)))
      .finally(() => setBusy(false));
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) send(event.currentTarget);
      }}
    >
      {children}
      <button type="submit" disabled={isDisabled} aria-busy={isBusy}>
        {action}
      </button>
      {refusal && <p role="alert">{refusal}</p>}
    </form>
  );
}
