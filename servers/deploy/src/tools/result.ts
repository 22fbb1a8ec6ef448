import { ToolError } from '@askfirst/core';
import * as z from 'zod';
import type { Deployment } from '../deployments/records.ts';

const OUTPUT_IN_ERRORS = 4000;

/** The statuses of a deployment. */
export const STATUSES = [
  'running',
  'succeeded',
  'failed',
  'rolled_back',
  'interrupted',
  'unverified',
] as const;

/** The fields of every result that is about one deployment. */
export const DEPLOYMENT = {
  id: z.string().describe('The deployment, for deployment_status and cancel_deployment'),
  status: z.enum(STATUSES).describe('Only `succeeded` means that the version went out'),
  summary: z.string().describe('What happened, what is live, and what to do next'),
  service: z.string().describe('The service'),
  environment: z.string().describe('The environment'),
  version: z.string().describe('The tag or commit being deployed'),
  from: z.string().optional().describe('What was live before, if that is known'),
  restored: z.string().optional().describe('The version that it was rolled back to'),
  changed: z.boolean().describe('Whether it may have touched what is live'),
  verified: z.boolean().describe('Whether what it left live passed a check'),
  steps: z
    .array(
      z.object({
        name: z.string().describe('What the step does'),
        status: z.enum(['running', 'succeeded', 'failed', 'interrupted']).describe('How it stands'),
        ms: z.int().optional().describe('How long it took'),
      }),
    )
    .describe('The steps so far'),
  output: z.string().describe("The end of the commands' output, with secrets masked"),
};

/** A deployment as a result. */
export type DeploymentResult = z.output<z.ZodObject<typeof DEPLOYMENT>>;

/** Turns a deployment into a result, adding `notes` to its summary. */
export function toResult(
  { target, attempt, report }: Deployment,
  notes: readonly string[] = [],
): DeploymentResult {
  const { status, changed, verified, steps, output } = report;
  const next = `It has not succeeded yet: call deployment_status {id: "${attempt.id}", wait: true} until it ends.`;
  return {
    id: attempt.id,
    status,
    summary: [report.summary, ...(status === 'running' ? [next] : []), ...notes].join(' '),
    service: target.service,
    environment: target.environment,
    version: attempt.version.name,
    from: attempt.from?.name,
    restored: report.restored?.name,
    changed,
    verified,
    steps: [...steps],
    output,
  };
}

/** A result as text. */
export function render(
  result: Pick<DeploymentResult, 'summary' | 'steps' | 'output'> & { id?: string; status: string },
): string {
  const { summary, id, status, steps, output } = result;
  const lines = steps.map(
    ({ name, status, ms }) =>
      `  ${status.padEnd(11)} ${name}${ms === undefined ? '' : ` (${(ms / 1000).toFixed(1)} s)`}`,
  );
  return [
    summary,
    id && `id: ${id}, status: ${status}`,
    lines.length > 0 && `Steps:\n${lines.join('\n')}`,
    output && `Output:\n${output.trimEnd()}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** A result as an error, with the end of its output. */
export function toError(result: DeploymentResult): ToolError {
  const { id, status, restored, changed, verified } = result;
  const cut = result.output.length > OUTPUT_IN_ERRORS;
  const output = cut ? `…${result.output.slice(-OUTPUT_IN_ERRORS).toWellFormed()}` : result.output;
  return new ToolError(render({ ...result, output }), { id, status, restored, changed, verified });
}
