import type { Values } from '@askfirst/core/runtime';
import { shellLine } from '../launcher.ts';

export type HookClient = 'claude-code' | 'codex';

/** What `wrap` passes on to `askfirst-guard hook`. */
export interface HookOptions {
  readonly config: string | undefined;
  readonly auto: boolean;
}

/** Every line that `wrap` installs says this, and is known by it. */
export const FAILED = 'The Askfirst hook failed';

/** Long enough for the first snapshot of a large project. */
const CALL_SECONDS = 120;

/** Runs its arguments, and kills them in time. When Codex ends a hook itself, it does not say which or what to do. */
const TIME_LIMIT = [
  'exec 3<&0; "$@" <&3 & guard=$!',
  `(sleep ${CALL_SECONDS - 5} & trap "kill $!; exit" TERM; wait $! && kill -9 $guard) >/dev/null 2>&1 & wait $guard`,
  'code=$?; kill $!; exit $code',
].join('; ');

/** The hook for each of a client's events. `guard` is the words that start the guard. */
export function hooksFor(
  client: HookClient,
  guard: readonly string[],
  { config, auto }: HookOptions,
): Record<string, Values> {
  const words = [
    ...guard,
    'hook',
    client,
    ...(config ? ['--config', config] : []),
    ...(auto ? ['--auto'] : []),
  ];
  const advice = `In a terminal, the user can repair it with "askfirst wrap ${client} --hooks", or remove it with "askfirst unwrap ${client} --hooks" or from the file that /hooks names.`;

  // Only exit 2 with a message blocks in every client. `onFailure` covers a shell that is killed or runs out of time.
  const blocking = (consequence: string): Values => ({
    type: 'command',
    command: `${shellLine(...(client === 'codex' ? ['/bin/sh', '-c', TIME_LIMIT, 'sh'] : []), ...words)} || { ${shellLine('echo', `${FAILED}, so ${consequence}. ${advice}`)} >&2; exit 2; }`,
    timeout: CALL_SECONDS,
    onFailure: 'block',
  });
  // A prompt that the guard has missed vouches for nothing, so it can go through with a warning.
  const warning = (timeout: number): Values => ({
    type: 'command',
    command: `${shellLine(...words)} || ${shellLine('echo', JSON.stringify({ systemMessage: `${FAILED}. ${advice}` }))}`,
    timeout,
  });
  const afterCall = blocking('the guard has not seen the result of this call, which did run');
  return {
    SessionStart: warning(30),
    UserPromptSubmit: warning(30),
    PreToolUse: blocking('this call did not run'),
    PostToolUse: afterCall,
    ...(client === 'claude-code' && { PostToolUseFailure: afterCall }),
    // Codex allows no longer.
    SessionEnd: warning(3),
  };
}

const OWN_LINE = new RegExp(
  String.raw` hook (?:claude-code|codex)(?: --config ((?:[^\s'\\]|'[^']*'|\\')+))?( --auto)? \|\| .*${FAILED}`,
);

/** The options of a command line that `hooksFor` made. Any other is the user's own, and gives nothing. */
export function optionsIn(command: unknown): HookOptions | undefined {
  const match = typeof command === 'string' && OWN_LINE.exec(command);
  if (!match) return undefined;
  return { config: match[1]?.replace(/'([^']*)'|\\(')/g, '$1$2'), auto: match[2] !== undefined };
}
