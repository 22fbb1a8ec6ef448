/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import { ToolError } from '../../errors.ts';

const LONGEST_REASON = 2000;

/** The reason that a form was sent with. */
export function reasonIn(form: URLSearchParams): string {
  const reason = form.get('reason')?.replaceAll('\r\n', '\n').trim() ?? '';
  if (reason.length > LONGEST_REASON)
    throw new ToolError(`A reason may have at most ${LONGEST_REASON} characters.`);
  return reason;
}

/** It is a textarea, so that Enter cannot approve. */
export const Reason: FC<{ text: string | undefined; required: boolean }> = ({ text, required }) => (
  <>
    <label for="reason">Your reason, for the audit trail{required ? '' : ' (optional)'}</label>
    <textarea id="reason" name="reason" rows={2} maxlength={LONGEST_REASON} required={required}>
      {text}
    </textarea>
  </>
);

/** With no `approve`, the plan can only be rejected. */
export const Verdicts: FC<{ approve: string | undefined; reject: string }> = ({ approve, reject }) => (
  <div class="row">
    {approve && (
      <button class="primary" type="submit" name="decision" value="approve">
        {approve}
      </button>
    )}
    <button class="bad" type="submit" name="decision" value="reject" formnovalidate>
      {reject}
    </button>
  </div>
);
