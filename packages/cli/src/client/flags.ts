import { JSON_FLAG } from '../commands/command.ts';
import type { FlagSchemas } from '../flags.ts';

/** The terminal client's commands. */
export type ClientCommandName = 'list' | 'call' | 'read' | 'prompt';

/** The flags of a command that may be asked questions. */
export const ASKING_FLAGS: FlagSchemas = {
  ...JSON_FLAG,
  answer: {
    type: 'array',
    items: { type: 'string' },
    description: `The next question's answer: its fields as JSON, or "accept", "decline" or "cancel"`,
  },
};

/** The flags of `call` itself. */
export const CALL_FLAGS: FlagSchemas = {
  ...ASKING_FLAGS,
  wait: {
    type: 'boolean',
    description: 'If the plan waits for approval, wait for the decision and print the result',
  },
};
