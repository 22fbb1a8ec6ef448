import { open } from 'node:fs/promises';
import { expandHome, ToolError } from '@askfirst/core';
import { messageOf } from '@askfirst/core/proxy';

export const TEMPLATE = `# The servers that askfirst-guard stands in front of. Check this file with \`askfirst-guard check\`.
# For completion in an editor, run \`askfirst-guard schema > guard.schema.json\` and take one "#" off:
## yaml-language-server: $schema=guard.schema.json

# With auto, a write to the working folder runs unasked if \`askfirst-guard undo\` can take it back.
# mode: auto

servers:
  # With several servers, their tools are offered as files_read_file and so on.
  files:
    # It runs in the folder of this file.
    command: [bunx, "@modelcontextprotocol/server-filesystem", "."]
    # env: { LOG_LEVEL: warn }
    # secrets: [API_TOKEN]   # passed on from the guard's own environment, and masked
    # trust_hints: false     # tools that say they are read-only ask too

    # The first rule that matches decides: allow, confirm, approval (a second person) or deny.
    # With no rule, a tool that says it is read-only passes, and every other asks.
    rules:
      - { tools: move_file, do: deny }
      # \`when\` is CEL over args, tool and user. \`within\` needs absolute paths.
      # - { tools: write_file, when: 'within(args.path, "/srv/docs/drafts")', do: allow }
      # A rule on roles covers every tool.
      # - { tools: "*", when: 'reads.exists(p, named(p, ".env"))', do: deny }
      # A preview shows the effect. Use a dry run only if you know that the tool honours it.
      - { tools: edit_file, do: confirm, preview: { with: { dryRun: true } } }

  # tickets:
  #   url: https://tickets.example.com/mcp
  #   headers: { Authorization: "Bearer \${TICKETS_TOKEN}" }
  #   secrets: [TICKETS_TOKEN]
`;

/** `askfirst-guard init`. It never overwrites a file. */
export async function init(file: string, print: (text: string) => void): Promise<number> {
  await using handle = await open(expandHome(file), 'wx').catch((error: NodeJS.ErrnoException) => {
    throw new ToolError(
      `${file} was not written: ${error.code === 'EEXIST' ? 'it exists already.' : messageOf(error)}`,
    );
  });
  await handle.writeFile(TEMPLATE);
  print(`Wrote ${file}. Name your servers in it, then run \`askfirst-guard check --config ${file}\`.`);
  return 0;
}
