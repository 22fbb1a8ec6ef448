import { credentialsOf } from '@askfirst/core/proxy';

/** The guard's options and secrets, and where its state is. */
const OWN = /^ASKFIRST_(GUARD_|STATE_HOME$)/;

/** Names that say where a server's calls go, or what it may do there. */
const DESTINATION =
  /(^|_)(UR[LI]|DSN|HOST(NAME)?|PORT|ADDR(ESS)?|ENDPOINT|SERVER|CLUSTER|CONTEXT|NAMESPACE|PROFILE|REGION|ZONE|PROJECT|ACCOUNT|SUBSCRIPTION|TENANT|ORG(ANIZATION)?|WORKSPACE|DATABASE|DB|BUCKET|SITE|DOMAIN|ENV(IRONMENT)?|STAGE|CONFIG|READ_?ONLY)(_(ID|NAME|DIR|FILE|PATH))?$|^(KUBECONFIG|PG(HOST(ADDR)?|PORT|DATABASE|SERVICE|USER)|GOOGLE_APPLICATION_CREDENTIALS)$/i;

/** What terminals, desktops, clients and package runners set anew for each session. */
const OF_THE_SESSION =
  /^(CLAUDE_(?!PROJECT_DIR$)|ANTHROPIC_|CODEX_|CURSOR_|VSCODE_|DBUS_|XDG_|SSH_|TERM|ITERM_|KITTY_|WEZTERM_|TMUX|ZELLIJ|GNOME_|KONSOLE_|WSL|OTEL_|NPM_|DIRENV_|_)|^HOST(NAME)?$|_PROXY$/i;

/** The environment that the client gave, less what is the guard's own. A server must not be able to open its store. */
export function inheritedEnvironment(sharedStore = false): Record<string, string> {
  const isOwn = (name: string): boolean => OWN.test(name) || (sharedStore && name === 'PGPASSWORD');
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value === undefined || isOwn(name) ? [] : [[name, value]],
    ),
  );
}

/**
 * The variables that seem to say where calls go, in order and without their credentials. An approval lapses when one of
 * them changes. The rest of an environment differs from one terminal to the next.
 */
export function destinationsIn(environment: Readonly<Record<string, string>>): [string, string][] {
  return Object.keys(environment)
    .sort()
    .flatMap((name): [string, string][] => {
      const value = environment[name] ?? '';
      if (OF_THE_SESSION.test(name) || !(DESTINATION.test(name) || /^[a-z][\w+.:-]*:\/\//i.test(value)))
        return [];
      return [[name, credentialsOf(value).reduce((rest, secret) => rest.replace(secret, ''), value)]];
    });
}
