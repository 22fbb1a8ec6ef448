/** @jsxImportSource hono/jsx */
import type { FC, JSX } from 'hono/jsx';
import type { Frame } from '../inbox.ts';
import { Alert, Layout } from './layout.tsx';

/** What the sign-in page shows. */
export interface SignInView {
  /** The page to go on to. */
  readonly place: string;
  /** The issuer, if approvers can sign in there. */
  readonly issuer: string | undefined;
  readonly passphrases: boolean;
  readonly name?: string | undefined;
  readonly message?: string | undefined;
  /** Shows the field for a code, which lets an approver past other people's guesses. */
  readonly takesCode?: boolean | undefined;
}

const Field: FC<JSX.IntrinsicElements['input'] & { name: string; label: string }> = ({ label, ...input }) => (
  <>
    <label for={input.name}>{label}</label>
    <input id={input.name} {...input} />
  </>
);

/** What every address shows until an approver signs in. It says nothing of any plan. */
export const SignIn: FC<SignInView & { frame: Frame }> = ({
  frame,
  place,
  issuer,
  passphrases,
  name,
  message,
  takesCode,
}) => (
  <Layout frame={frame} title="Sign in">
    <section class="narrow">
      <h1>Sign in to review</h1>
      <Alert text={message} />
      {issuer && (
        <p>
          <a class="button primary" href={`${frame.base}/sign-in/issuer?next=${encodeURIComponent(place)}`}>
            Sign in with {issuer}
          </a>
        </p>
      )}
      {passphrases && (
        <>
          <form method="post" action={`${frame.base}/sign-in`}>
            <input type="hidden" name="next" value={place} />
            <Field
              name="name"
              label="Name"
              value={name}
              autocomplete="username"
              autocapitalize="none"
              required
              autofocus={!name && !issuer}
            />
            <Field
              name="passphrase"
              label="Passphrase"
              type="password"
              autocomplete="current-password"
              required
              autofocus={Boolean(name)}
            />
            {takesCode && (
              <>
                <Field
                  name="code"
                  label="Code"
                  autocomplete="one-time-code"
                  autocapitalize="none"
                  aria-describedby="code-help"
                />
                <p id="code-help" class="faint">
                  To get one, run <code>{frame.server} approver code NAME</code> where the server runs. Other
                  people's tries do not hold up a browser that you have signed in with before.
                </p>
              </>
            )}
            <p>
              <button class={issuer ? undefined : 'primary'} type="submit">
                Sign in
              </button>
            </p>
          </form>
          <p class="faint">
            Approvers are set up with <code>{frame.server} approver add NAME</code>. Never give the passphrase
            to an agent.
          </p>
        </>
      )}
    </section>
  </Layout>
);
