import { INSTALL_FLAGS, SCOPE_FLAG } from '../install/flags.ts';
import type { CliCommand } from './command.ts';

/** The commands that register a server with an MCP client, and act on that entry. */
export const INSTALL_COMMANDS: Readonly<Record<string, CliCommand>> = {
  install: {
    usage: 'CLIENT [-- flags]',
    description: 'Register with claude-code, claude-desktop, cursor, vscode or codex',
    flags: INSTALL_FLAGS,
    parsesItself: true,
    run: async (call) => (await import('../install/install.ts')).install(call),
  },
  uninstall: {
    usage: 'CLIENT',
    description: "Remove this server from a client's config",
    flags: SCOPE_FLAG,
    run: async (call) => (await import('../install/install.ts')).uninstall(call),
  },
  doctor: {
    usage: 'CLIENT',
    description: 'Start this server as that client would, and say what is wrong',
    flags: SCOPE_FLAG,
    run: async ({ words, flags, server }) =>
      (await import('../doctor/doctor.ts')).doctor(words, flags, server),
  },
};
