import { formatCount, shorten, ToolError } from '@askfirst/core';
import {
  accountName,
  afterApproval,
  confirmationForm,
  needsBrowser,
  type Plan,
  rememberChoices,
  repeatedRejection,
  timeLeft,
  withStaleness,
} from '@askfirst/core/runtime';
import { drawForm } from '../client/draw.ts';
import { atTerminal, jsonText, print, table } from '../output.ts';
import { type CommandCall, withState } from './command.ts';
import { showPlan } from './show-plan.ts';

/** What a person types to reach this server. */
function commandOf({ server, settings }: CommandCall): string {
  return settings.launcher ?? server.name;
}

function asJson({ id, tool, owner, shown, count, terms, reason, createdAt, expiresAt }: Plan): object {
  const [created, expires] = [createdAt, expiresAt].map((time) => new Date(time).toISOString());
  const { args, question: message, facts, warnings } = shown;
  const startsOnApproval = terms?.starts !== undefined;
  return {
    id,
    tool,
    user: owner,
    args,
    items: count,
    message,
    facts,
    warnings,
    reason,
    created,
    expires,
    startsOnApproval,
  };
}

/** `SERVER approvals` */
export function listWaiting(call: CommandCall): Promise<number> {
  return withState(call, async ({ approvals }) => {
    const plans = await approvals.list();
    const rows = plans.map((plan) => [
      plan.id,
      plan.tool,
      plan.owner,
      timeLeft(plan),
      shorten(plan.shown.question.split('\n')[0] ?? '', 72),
    ]);
    if (call.flags.json) print(jsonText(plans.map(asJson), 2));
    else if (plans.length === 0) print('No plan is waiting.');
    else
      print(
        `${table([['ID', 'TOOL', 'ASKED BY', 'EXPIRES IN', 'QUESTION'], ...rows])}\n\nSee one in full with: ${commandOf(call)} approve ID`,
      );
    return 0;
  });
}

/** `SERVER approve ID` */
export function approve(call: CommandCall): Promise<number> {
  return withState(call, async ({ approvals, services }) => {
    const plan = await approvals.find(call.words[0] ?? '');
    if (plan.status === 'approved') {
      print(`Plan ${plan.id} is already approved. ${afterApproval(plan)}`);
      return 0;
    }
    if (plan.terms?.approverGroup !== undefined) {
      throw new ToolError(
        `A member of ${plan.terms.approverGroup} must sign in to the HTTP server and approve this plan at /approvals/${plan.id}. Nothing changed.`,
      );
    }
    if (needsBrowser(plan.terms)) {
      throw new ToolError(
        `Plan ${plan.id} must be approved in a browser${plan.terms?.secondPerson ? ', by a second person' : ''}. ` +
          `Open its link, or run \`${commandOf(call)} approvals --serve\`. Nothing changed.`,
      );
    }
    if (!atTerminal()) {
      throw new ToolError(
        'Approving needs a terminal, so that a person sees the plan. Run this command in one. Nothing changed.',
      );
    }
    await showPlan(
      await withStaleness(services.store, plan),
      approvals.items(plan),
      await repeatedRejection(services.store, plan),
    );
    const unticked = `Less the ${formatCount(plan.leftOut.length, 'unticked item')} named above.`;
    const choices = rememberChoices(plan, plan.terms);
    const form = confirmationForm(plan.terms?.needsReason === true, plan.reason, choices);
    const { content } = await drawForm(
      plan.leftOut.length > 0 ? `${plan.shown.question}\n${unticked}` : plan.shown.question,
      // `once` is the way to leave `remember` out.
      { ...form, required: Object.keys(form.properties) },
    );
    if (content?.confirm !== true) {
      print(`Not approved. The plan still waits; \`${commandOf(call)} reject ${plan.id}\` ends it.`);
      return 1;
    }
    const reason = typeof content.reason === 'string' ? content.reason : undefined;
    const { remember = 'once' } = content;
    const approved = await approvals.approve(plan, { via: 'terminal', by: accountName(), reason, remember });
    print(`Approved. ${afterApproval(approved)}`);
    if (remember !== 'once')
      print(`It is remembered for the session that asked. \`${commandOf(call)} grants\` lists the grant.`);
    return 0;
  });
}

/** `SERVER reject ID` */
export function reject(call: CommandCall): Promise<number> {
  return withState(call, async ({ approvals }) => {
    const plan = await approvals.find(call.words[0] ?? '');
    await approvals.reject(plan, {
      via: 'terminal',
      by: accountName(),
      reason: call.flags.reason as string | undefined,
    });
    print(`Rejected. Plan ${plan.id} will not run.`);
    return 0;
  });
}
