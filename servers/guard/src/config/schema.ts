import { parseDuration } from '@askfirst/core';
import { isReturnAddress, messageOf } from '@askfirst/core/proxy';
import * as z from 'zod';
import { ROLES } from '../profiles/roles.ts';
import { faultIn } from '../rules/expression.ts';
import { serverName, variableName } from './names.ts';

/** From the loosest to the strictest. */
export const ACTIONS = ['allow', 'confirm', 'approval', 'deny'] as const;
export type Action = (typeof ACTIONS)[number];

/** What a profile can say of a call, from the mildest to the gravest. */
export const EFFECTS = ['read', 'files', 'write'] as const;

/** `${NAME}`, which stands for a secret in `url`, `headers`, `oauth` and `env`. */
export const SECRET_REFERENCE = /\$\{([^}]*)\}/g;

/** A string that `fault` finds nothing wrong with. */
function checked(fault: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, ctx) => {
    const message = fault(text);
    if (message) ctx.addIssue({ code: 'custom', message });
  });
}

const duration = checked((text) => {
  try {
    const ms = parseDuration(text);
    return ms > 0 && ms <= parseDuration('7d') ? undefined : 'Give a time between 1s and 7d.';
  } catch (error) {
    return messageOf(error);
  }
});

/** Editors accept a bare number or `true` here. The reader turns them back into what was typed. */
const word = z.string().meta({ type: ['string', 'number', 'boolean'] });

const glob = z
  .string()
  .regex(
    /^(?!!)[^\s,]+$|^\S*\{\S*\}\S*$/,
    'Give one name or glob, or a list such as [a, b]. A glob cannot start with "!".',
  );

const previewSchema = z
  .strictObject({
    tool: z.string().min(1).optional().describe('A read-only tool to call. The default is the same tool'),
    with: z.record(z.string(), z.json()).optional().describe("Arguments that override the caller's"),
    from: z
      .record(
        z.string(),
        checked((source) => faultIn(source, false, false)),
      )
      .optional()
      .describe('Arguments for the other tool, each as CEL over args'),
    diff: z.string().min(1).optional().describe('Show the result as a diff against this argument'),
    missing: z.string().min(1).optional().describe('An error with this text means that nothing is there yet'),
  })
  .refine((preview) => preview.tool !== undefined || Object.keys(preview.with ?? {}).length > 0, {
    message: 'This would make the call itself. Add `with: { dryRun: true }`, or name a read-only `tool`.',
  })
  .refine((preview) => preview.tool !== undefined || !preview.from, {
    path: ['from'],
    message: 'This is for another tool. Name it in `tool`, or use `with`.',
  });

const tools = z
  .union(
    [glob, z.array(glob).min(1, 'Name at least one tool.')],
    'Give a name, a glob in quotes, or a list of them.',
  )
  .describe("A glob, or a list of them, over the server's own names for its tools");

const role = z.enum(ROLES);

export const profileEntrySchema = z.strictObject({
  tools,
  when: checked((source) => faultIn(source, true, false))
    .optional()
    .describe('A condition in CEL over args, tool and user'),
  effect: z
    .enum(EFFECTS)
    .optional()
    .describe(
      'read changes nothing, files changes only the paths that have roles, and write may change anything',
    ),
  roles: z
    .record(z.string(), z.union([role, z.array(role)], `Give one of ${ROLES.join(', ')}, or a list of them.`))
    .optional()
    .describe('What each argument means'),
  relative_to: z
    .array(z.enum(['cwd', 'arguments', 'roots', 'workdir']))
    .optional()
    .describe(
      "Where the server may look for a relative path: its own folder, those in its command, or the client's roots. With workdir, a dot is the folder that a call last set",
    ),
  checks_out: checked((source) => faultIn(source, false, false))
    .optional()
    .describe('CEL that gives the git revision whose files the call may put in its folder'),
  ignored_too: z.boolean().optional().describe('The call may remove files in its folder that git ignores'),
  trusted: z.boolean().optional().describe('Nobody outside can write what the call gives back'),
  preview: previewSchema.optional().describe('A call that shows the effect before anyone is asked'),
  warning: z.string().min(1).optional().describe('A sentence for the question'),
});

const ruleSchema = z
  .strictObject({
    tools,
    when: checked((source) => faultIn(source, true, true))
      .optional()
      .describe('A condition in CEL over args, tool, user, flow and the roles, such as writes'),
    do: z.enum(ACTIONS).describe('approval needs a second person'),
    approver_group: z.string().min(1).optional().describe('Only a member of this group may approve'),
    preview: previewSchema.optional().describe('A call that shows the effect before anyone is asked'),
    show: z.array(z.string()).optional().describe('The arguments that the question shows first'),
  })
  .superRefine((rule, ctx) => {
    for (const key of ['preview', 'approver_group', 'show'] as const) {
      if (rule[key] && (rule.do === 'allow' || rule.do === 'deny'))
        ctx.addIssue({
          code: 'custom',
          path: [key],
          message: `\`${rule.do}\` asks nobody. Remove this, or use \`confirm\`.`,
        });
    }
  });

const oauthSchema = z.strictObject({
  client_id: word.optional().describe('A client that the issuer knows. With none, one is registered'),
  client_secret: word.optional().describe("That client's secret, if it has one"),
  redirect_url: checked((text) =>
    isReturnAddress(text) ? undefined : 'Give a loopback address, such as http://localhost:8976/callback.',
  )
    .optional()
    .describe('The loopback address that is registered for that client'),
  scopes: z.array(word).optional().describe('The scopes to ask for, in place of those that the server names'),
});

const mode = z
  .enum(['ask', 'auto'])
  .describe('auto runs a call that no rule matches unasked, if it can be undone or goes only where you said');

const vouch = z
  .array(
    word.regex(
      /^(\*[.@])?[^\s*][^*]*$/,
      'Give a host, link, address or name. Only "*.host" and "*@host" take a star.',
    ),
  )
  .default([])
  .describe('The hosts, links, addresses and names that a call may always reach');

export const serverSchema = z
  .strictObject({
    command: z.array(word).min(1, 'Name the program.').optional().describe('The program and its arguments'),
    url: checked((text) =>
      /^https?:\/\/[^\s/]/.test(text) ? undefined : 'Give an address that starts with https:// or http://.',
    )
      .optional()
      .describe('The address of a remote server'),
    transport: z
      .enum(['http', 'sse'])
      .optional()
      .describe('sse speaks the older HTTP+SSE at once, without trying Streamable HTTP first'),
    oauth: oauthSchema.optional().describe('How `askfirst-guard login` signs in to the url'),
    headers: z
      .record(z.string().regex(/^[\w-]+$/, 'Give the name of a header.'), word)
      .optional()
      .describe('Sent with each request to the url'),
    env: z.record(variableName, word).optional().describe('Variables for the command'),
    secrets: z
      .array(variableName)
      .default([])
      .describe("Variables passed on from the guard's own environment, and masked"),
    trust_hints: z.boolean().optional().describe('false makes read-only tools ask too'),
    presets: z.boolean().default(true).describe('false turns off the built-in profile'),
    profile: z
      .array(profileEntrySchema)
      .default([])
      .describe('What its tools do, and what their arguments mean'),
    mode: mode.optional(),
    vouch,
    shared: z.boolean().default(false).describe('true gives all users of an HTTP guard one connection'),
    timeout: duration.default('1h').describe('How long a call may go without an answer or progress'),
    rules: z.array(ruleSchema).default([]).describe('The first that matches decides'),
  })
  .superRefine((server, ctx) => {
    const fault = (message: string, ...path: string[]): void =>
      ctx.addIssue({ code: 'custom', path, message });
    if (!server.command === !server.url) fault('Give either `command` or `url`.');
    else if (server.url && server.env) fault('A remote server has no environment. Use `headers`.', 'env');
    else if (server.command && server.headers) fault('A command takes no headers. Use `env`.', 'headers');
    for (const field of ['transport', 'oauth'] as const)
      if (server.command && server[field]) fault('This is for a server with a `url`.', field);
    const texts = [
      ...(['client_id', 'client_secret'] as const).map((key) => ({
        text: server.oauth?.[key] ?? '',
        path: ['oauth', key],
      })),
      { text: server.url ?? '', path: ['url'] },
      ...(['headers', 'env'] as const).flatMap((field) =>
        Object.entries(server[field] ?? {}).map(([key, text]) => ({ text, path: [field, key] })),
      ),
    ];
    for (const { text, path } of texts)
      for (const [, name = ''] of text.matchAll(SECRET_REFERENCE))
        if (!server.secrets.includes(name)) fault(`Add ${name} to this server's \`secrets\`.`, ...path);
  });

export const configSchema = z.strictObject({
  trust_hints: z.boolean().default(true).describe('false makes the read-only tools of every server ask too'),
  mode: mode.optional(),
  vouch,
  rules: z
    .array(ruleSchema)
    .default([])
    .describe("Rules for hooks and for every server, which come before each one's own"),
  servers: z.record(serverName, serverSchema).default({}),
});

export type Config = z.output<typeof configSchema>;
export type ServerConfig = z.output<typeof serverSchema>;
export type Rule = z.output<typeof ruleSchema>;
export type ProfileEntry = z.output<typeof profileEntrySchema>;
export type Preview = z.output<typeof previewSchema>;

/** The schema for editors. */
export function jsonSchema(): object {
  return {
    ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }),
    title: 'askfirst-guard config',
  };
}
