import { printable, printableLines, type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import type { Workspace } from '../deployments/workspace.ts';
import { label } from '../versions/version.ts';
import { domain } from './domain.ts';
import { DEPLOYMENT } from './result.ts';

/** With the longest reasons and causes, this many still fit what a client shows of a result. */
const MOST_ROWS = 25;

const text = (description: string) => z.string().optional().describe(description);

const row = z.object({
  id: DEPLOYMENT.id,
  service: DEPLOYMENT.service,
  environment: DEPLOYMENT.environment,
  kind: z.enum(['deploy', 'rollback']).describe('The tool that started it'),
  version: DEPLOYMENT.version,
  commit: text("That version's commit"),
  from: DEPLOYMENT.from,
  status: DEPLOYMENT.status,
  verified: z.boolean().describe('Whether this version went out and passed a check'),
  cause: text('Why it did not succeed'),
  restored: DEPLOYMENT.restored,
  restored_verified: z.boolean().optional().describe('Whether the restored version passed a check'),
  by: z.string().describe('Who asked for it'),
  reason: text('Why they asked'),
  approved_by: text('Who approved it. Absent if nobody had to'),
  approved_via: text('How: form, terminal, browser, script, unattended or waived'),
  approval_reason: text('Why they approved'),
  cancelled_by: text('Who cancelled it'),
  started_at: z.string().describe('When it started'),
  ended_at: text('When it ended'),
});

const because = (reason: string | undefined): string => (reason ? `: ${reason}` : '');
const checked = (isVerified: boolean | undefined): string => (isVerified ? 'verified' : 'not verified');

function describe(entry: z.output<typeof row>): string {
  const { id, kind, service, environment, status, from, restored, approved_by, approved_via } = entry;
  const change = `${from ? `from ${label({ name: from })} ` : ''}to ${label({ name: entry.version })}`;
  const check = status === 'succeeded' ? `, ${checked(entry.verified)}` : '';
  return [
    `${entry.started_at} ${id}: ${kind} of ${service} in ${environment} ${change}: ${status}${check}`,
    `Asked by ${entry.by}${because(entry.reason)}`,
    approved_by && `Approved by ${approved_by} (${approved_via})${because(entry.approval_reason)}`,
    approved_via === 'unattended' && 'Nobody was asked to approve it.',
    entry.cause && `Cause: ${entry.cause}`,
    restored && `Went back to ${label({ name: restored })}, ${checked(entry.restored_verified)}`,
  ]
    .flatMap((line) => (line ? [printable(line)] : []))
    .join('\n  ');
}

/** `list_deployments {service?, environment?, since?, limit?, cursor?}` */
export const listDeployments = (workspace: Workspace): Tool =>
  tool('list_deployments')
    .title('List deployments')
    .describe(
      'Show past and running deployments, newest first: who asked, who approved, why, and the cause of each failure.',
    )
    .readOnly()
    .idempotent()
    .openWorld()
    .input({
      service: text('Only this service'),
      environment: text('Only this environment'),
      since: text(
        'Only those that started since: a duration such as "7d", a date in UTC, or an ISO time with its zone',
      ),
      limit: z.int().min(1).default(10).describe(`How many to list. A page holds up to ${MOST_ROWS}`),
      cursor: text('The `next_cursor` of the page before'),
    })
    .output(
      {
        deployments: z.array(row).describe('Newest first'),
        next_cursor: text('Pass this as `cursor` for older ones. Absent on the last page'),
        notes: z.array(z.string()).describe('What this list may lack'),
      },
      ({ deployments, next_cursor, notes }) =>
        printableLines(
          [
            ...(deployments.length > 0 ? deployments.map(describe) : ['No deployment is recorded.']),
            ...(next_cursor ? [`For older ones, call again with cursor: "${next_cursor}".`] : []),
            ...notes,
          ].join('\n'),
        ),
    )
    .run(async (query) =>
      (await domain()).listDeployments(workspace, { ...query, limit: Math.min(query.limit, MOST_ROWS) }),
    );
