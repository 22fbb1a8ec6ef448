import { type Confirmation, formatCount, type Host, printable, shorten } from '@askfirst/core';

import type { Plan } from '../deployments/plan.ts';
import type { Setback } from '../target/ledger.ts';
import { label } from '../versions/version.ts';

const COLUMNS = 72;
const BAD_VERSIONS_TOLD = 3;

type Needs = Pick<Plan, 'protection' | 'approverGroup'>;
type Server = Pick<Host, 'authenticated'>;

/** A question, with what the approval page shows beside it. */
interface Question {
  readonly message: string;
  readonly facts?: Readonly<Record<string, string>>;
  readonly warnings?: readonly string[];
}

/** A question under an environment's protection. `mustAsk` asks even where there is none. */
export function underProtection(
  { protection, approverGroup }: Needs,
  question: Question,
  { authenticated }: Server,
  mustAsk = false,
): Confirmation {
  if (protection !== 'approval')
    return protection === 'confirm' || mustAsk ? question : { waive: question.message };
  // Where callers have no names, the group is the condition that a refusal should give.
  return { ...question, secondPerson: authenticated || !approverGroup, approverGroup, unattended: false };
}

/** A target in at most 56 columns. */
export function shortPlace(service: string, word: string, environment: string): string {
  return `${shorten(service, 28)} ${word} ${shorten(environment, 24)}`;
}

function commitsOf({ commits, live, tip }: Plan): string {
  const commit = tip && `Commit ${tip.commit.slice(0, 10)}`;
  if (!commits && live.version)
    return `This clone cannot count the commits between them.${commit ? ` ${commit}.` : ''}`;
  if (!commits) return tip ? `${commit}${tip.subject ? `: "${shorten(tip.subject, 50)}"` : ''}.` : '';
  const { added, removed } = commits;
  if (removed === 0) return `${formatCount(added, 'new commit')}.`;
  return added === 0
    ? `Takes out ${formatCount(removed, 'commit')}.`
    : `${formatCount(added, 'new commit')}; takes out ${removed}.`;
}

function fromOf({ live, liveIsRecorded }: Plan): string {
  if (!live.version) return live.unknown ? 'an unknown version' : 'nothing';
  return `${shorten(label(live.version), 22)}${liveIsRecorded ? ' (by the ledger)' : ''}`;
}

function badVersionsOf({ badVersions: [latest, ...others] }: Plan): string | undefined {
  const more = others.length > 0 ? ` and ${others.length} more` : '';
  return (
    latest &&
    `It includes ${shorten(label(latest.version), 22)}${more}, which ${others.length > 0 ? 'went wrong' : latest.what} here.`
  );
}

/** What a person should weigh, most important first. */
function warningsOf(plan: Plan): string[] {
  const { hasJustFailed, setback } = plan;
  return [
    hasJustFailed && 'This version has just failed here.',
    !hasJustFailed &&
      setback &&
      `This version ${setback.what} here${setback.what === 'failed' ? ' before' : ''}.`,
    badVersionsOf(plan),
    plan.countsAsDeploy && 'It is not known to be good here.',
    plan.movedTag && 'Its tag has moved since it ran.',
    plan.takesOver && !hasJustFailed && 'The last deployment was interrupted.',
    !plan.verifies && 'No health check will verify it.',
  ].filter((warning) => typeof warning === 'string');
}

function changeOf(plan: Plan): string[] {
  return [`From ${fromOf(plan)} to ${shorten(label(plan.version), 24)}.`, commitsOf(plan)].filter(Boolean);
}

/** What a plan would do, after its first line: at most three more. Warnings that do not fit are left out. */
function detailsOf(plan: Plan): string[] {
  const fitting = warningsOf(plan).reduce(
    (line, warning) => (line.length + warning.length < COLUMNS ? `${line} ${warning}`.trim() : line),
    '',
  );
  return [...changeOf(plan), fitting].filter(Boolean);
}

function pastOf(subject: string, { what, id, at, why }: Setback): string {
  return `${subject} ${what} in ${id}, at ${new Date(at).toISOString()}${why ? ` (${printable(why)})` : ''}.`;
}

/** All that a question would say, and what it has no room for. */
export function fullDetailsOf(plan: Plan): string[] {
  const { setback, movedTag, version } = plan;
  return [
    ...changeOf(plan),
    ...warningsOf(plan),
    setback && pastOf('It', setback),
    ...plan.badVersions.slice(0, BAD_VERSIONS_TOLD).map((bad) => pastOf(label(bad.version), bad)),
    plan.countsAsDeploy && 'This rollback counts as a deploy.',
    movedTag &&
      `${movedTag} now names another commit than ${version.commit?.slice(0, 10)}, which is the one meant.`,
    ...plan.cautions,
  ].filter((sentence) => typeof sentence === 'string');
}

function factsOf({ service, environment, version, live, destination }: Plan): Record<string, string> {
  return {
    Service: service,
    Environment: environment,
    ...(version.name !== version.commit && { Version: version.name }),
    ...(version.commit && { Commit: version.commit }),
    ...(live.version && { From: live.version.name }),
    Target: destination,
  };
}

/** The confirmation of a deploy or a rollback. */
export function confirmationOf(plan: Plan, server: Server): Confirmation {
  const { kind, service, environment, action } = plan;
  if (action !== 'start')
    return {
      waive: action === 'join' ? `Follow ${plan.joins?.id}, which is running.` : 'It is live already.',
    };
  const question =
    kind === 'deploy'
      ? `Deploy ${shortPlace(service, 'to', environment)}?`
      : `Roll back ${shortPlace(service, 'in', environment)}?`;
  const message = [question, ...detailsOf(plan)].join('\n');
  const warnings = [...warningsOf(plan), ...plan.cautions];
  return underProtection(plan, { message, facts: factsOf(plan), warnings }, server, plan.hasJustFailed);
}
