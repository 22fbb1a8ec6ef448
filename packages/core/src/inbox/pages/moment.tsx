/** @jsxImportSource hono/jsx */
import type { Child, FC } from 'hono/jsx';
import type { PlanItem } from '../../define/steps.ts';
import type { Standing } from '../../plans/standing.ts';
import type { Happening } from '../../plans/timeline.ts';
import type { Undoable } from '../../plans/undoing.ts';
import { forPeople, placeOf, resultOf } from '../../plans/wording.ts';
import { storable } from '../../text/printable.ts';
import { FirstItems } from './items.tsx';
import { WAYS } from './summary.tsx';
import { Text, Time } from './text.tsx';

/** A happening, with what it did and what is kept of it. */
export interface Moment extends Happening {
  readonly undo: Undoable | undefined;
  readonly items: readonly Omit<PlanItem, 'value'>[];
  readonly count: number;
}

const ENDINGS: Readonly<Record<string, Standing>> = {
  succeeded: ['good', 'Done'],
  failed: ['bad', 'Failed'],
  interrupted: ['bad', 'Nobody can tell how it ended'],
  running: ['wait', 'Still running'],
  asked: ['wait', 'Stopped to ask'],
};

const UNDONE: Readonly<Partial<Record<Undoable['status'], string>>> = {
  undone: 'Undone since',
  undoing: 'Being undone',
  partial: 'Partly undone',
  failed: 'Its undo failed',
  interrupted: 'Its undo was cut off',
  gone: 'It can no longer be undone',
};

function outcomeOf({ line, ending, plan }: Moment): Standing {
  if (line.outcome !== 'started') return ['bad', `Did not run: ${line.outcome}`];
  if ((plan ?? ending)?.partial) return ['bad', 'Only partly done'];
  const ended = plan?.status ?? ending?.outcome ?? 'running';
  return ENDINGS[ended] ?? ['wait', ended];
}

/** On what basis it ran or did not, and who decided. */
function basisOf({ line: { outcome, via, approver, summary, reason }, plan }: Moment): string {
  const why = reason && reason !== plan?.reason ? ` “${reason}”` : '';
  if (outcome !== 'started') return plan ? resultOf(plan) : forPeople(summary);
  if (via === 'grant') return `${summary} That grant is from ${approver}.`;
  if (via === 'dialog' || via === 'client') return summary;
  return via === 'waived' || !via
    ? `Nobody was asked. ${summary}`
    : `Approved by ${approver}, ${WAYS[via]}.${why}`;
}

/** One entry of a timeline. */
export const MomentView: FC<{ moment: Moment; base: string; children?: Child }> = ({
  moment,
  base,
  children,
}) => {
  const { line, ending, plan, undo, items, count } = moment;
  const [tone, outcome] = outcomeOf(moment);
  const undone = undo && UNDONE[undo.status];
  const result = line.outcome === 'started' ? forPeople(plan?.result ?? ending?.summary ?? '') : '';
  return (
    <section id={`line-${line.line}`}>
      <p class={`status ${undone ? 'wait' : tone}`}>{undone ? `${outcome}. ${undone}` : outcome}</p>
      <h2>
        <Text of={line.tool} />{' '}
        <code>
          <Text of={placeOf(line.args ?? plan?.shown.args ?? {}, plan?.shown.facts)} />
        </code>
      </h2>
      <FirstItems
        items={items}
        count={count}
        leftOut={plan?.leftOut}
        all={plan && `${base}/${plan.id}`}
        brief
      />
      <p class="text">
        <Text of={storable(basisOf(moment), 600)} lines />
      </p>
      {result && (
        <p class="text faint">
          <Text of={storable(result, 600)} lines />
        </p>
      )}
      <p class="faint">
        <Time at={line.time} />. Line {line.line} of the trail
        {plan && (
          <>
            , <a href={`${base}/${plan.id}`}>plan {plan.id}</a>
          </>
        )}
        .
      </p>
      {children}
    </section>
  );
};
