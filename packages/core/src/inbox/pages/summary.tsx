/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { AuditEntry } from '../../audit/line.ts';
import { afterApproval, timeLeft } from '../../plans/messages.ts';
import type { Plan } from '../../plans/plan.ts';
import { standingOf } from '../../plans/standing.ts';
import { resultOf } from '../../plans/wording.ts';
import { formatCount } from '../../text/quantities.ts';
import { Text, Time } from './text.tsx';

const LONGEST_UNFOLDED = 400;

export const WAYS: Readonly<Record<string, string>> = {
  form: "in their client's form",
  terminal: 'in a terminal',
  browser: 'in a browser',
  script: 'by a script',
  unattended: "under the operator's standing consent",
  waived: 'with no question, which the tool waived',
  grant: 'through an earlier grant',
};

const NOT_MASKED_YET = 'The reason is shown once its server has masked it.';

function factsOf(plan: Plan): [term: string, text: string][] {
  const { approval, leftOut, result, status } = plan;
  const facts = Object.entries(plan.shown.facts ?? {});
  facts.push(['Asked by', plan.owner], ['Reason given', plan.reason ?? 'None']);
  if (approval)
    facts.push(
      ['Approved by', `${approval.by}, ${WAYS[approval.via]}`],
      ['Approved for', plan.unmaskedReasons ? NOT_MASKED_YET : (approval.reason ?? 'No reason given')],
    );
  if (leftOut.length > 0)
    facts.push(['Left out', `${leftOut.length} of ${formatCount(plan.count, 'item')}, by the approver`]);
  if (result) facts.push(['Outcome', resultOf(plan)]);
  facts.push(['Plan', status === 'waiting' ? `${plan.id}, which expires in ${timeLeft(plan)}` : plan.id]);
  return facts;
}

/** Long text is shown as text, and anything else as JSON. Where a diff shows it already, it is folded away. */
const Argument: FC<{ name: string; value: unknown; folded: boolean }> = ({ name, value, folded }) => {
  const json = JSON.stringify(value);
  const isText = typeof value === 'string' && (value.includes('\n') || value.length > 80);
  if (!isText && json.length <= 80)
    return (
      <div>
        <code>
          <Text of={`  ${name}: ${json}`} />
        </code>
      </div>
    );
  const text = isText ? value : JSON.stringify(value, null, 2);
  return (
    <details open={!folded || text.length < LONGEST_UNFOLDED}>
      <summary>
        <code>
          <Text of={`${name}:`} />
        </code>
      </summary>
      <pre class="long" tabindex={0}>
        <Text of={text} lines />
      </pre>
    </details>
  );
};

/** What a plan asks, and what its approver must not miss. */
export const Question: FC<{ plan: Plan; base: string; rejected: Plan | undefined; heading: 'h1' | 'h2' }> = ({
  plan,
  base,
  rejected,
  heading: Heading,
}) => {
  const [tone, standing] = standingOf(plan);
  const [question, ...rest] = plan.shown.question.split('\n');
  // A question may repeat a warning, for a form that has no other place for it.
  const details = rest.filter((line) => !plan.shown.warnings?.includes(line.replace(/^Warning: /, '')));
  return (
    <>
      {Heading === 'h1' && (
        <p class={`status ${tone}`} role="status">
          {standing}
        </p>
      )}
      <Heading>
        <Text of={question || plan.tool} />
      </Heading>
      {details.length > 0 && (
        <p class="text">
          <Text of={details.join('\n')} lines />
        </p>
      )}
      {plan.shown.warnings?.map((warning) => (
        <p class="warning text">
          <strong>Warning:</strong> <Text of={warning} lines />
        </p>
      ))}
      {rejected && (
        <p class="warning text">
          <strong>
            This repeats <a href={`${base}/${rejected.id}`}>a plan that was rejected</a>.
          </strong>{' '}
          <Text of={rejected.result ?? ''} lines />
        </p>
      )}
      {plan.status === 'approved' && (
        <p>
          <Text of={afterApproval(plan)} lines />
        </p>
      )}
    </>
  );
};

/** A plan's facts and its whole call, who asked and why, and what became of it. `brief` is for one plan of many. */
export const Facts: FC<{ plan: Plan; hasDiff: boolean; brief?: boolean }> = ({ plan, hasDiff, brief }) => {
  const facts = (
    <dl>
      {factsOf(plan).map(([term, text]) => (
        <>
          <dt>
            <Text of={term} />
          </dt>
          <dd>
            <Text of={text} lines />
          </dd>
        </>
      ))}
      <dt>Call</dt>
      <dd>
        <code>{plan.tool}</code>
        {Object.entries(plan.shown.args).map(([name, value]) => (
          <Argument name={name} value={value} folded={hasDiff} />
        ))}
      </dd>
    </dl>
  );
  return brief && hasDiff ? (
    <details>
      <summary>The whole call</summary>
      {facts}
    </details>
  ) : (
    facts
  );
};

function stepOf(
  { outcome, approver, via, reason, partial, grant, summary }: AuditEntry,
  index: number,
): string {
  const decided = `${approver} ${via ? WAYS[via] : ''}${reason ? `: ${reason}` : ''}`;
  const steps: Record<string, string> = {
    waiting:
      index === 0
        ? 'It began to wait for approval'
        : 'The approval lapsed, because the question or its terms changed',
    approved: `Approved by ${decided}`,
    rejected: `Rejected by ${decided}`,
    granted: `Remembered as grant ${grant}, which allows ${summary}`,
    revoked: `Grant ${grant} was revoked`,
    declined: "Declined in its caller's client",
    withdrawn: 'It was withdrawn',
    expired: 'It expired',
    started: 'It started',
    succeeded: partial ? 'It ended partly done' : 'It succeeded',
    failed: partial ? 'It failed part of the way through' : 'It failed',
    interrupted: 'It was found interrupted',
  };
  return steps[outcome] ?? outcome;
}

/** What happened to a plan, and when. */
export const Timeline: FC<{ plan: Plan; lines: readonly AuditEntry[] }> = ({ plan, lines }) => (
  <section>
    <h2>Timeline</h2>
    <table>
      {[
        { at: plan.createdAt, text: `Asked for by ${plan.owner}` },
        ...lines.map((line, index) => ({ at: line.time, text: stepOf(line, index) })),
      ].map(({ at, text }) => (
        <tr>
          <td class="faint">
            <Time at={at} />
          </td>
          <td class="text">
            <Text of={text} lines />
          </td>
        </tr>
      ))}
    </table>
  </section>
);
