import { ToolError } from '@askfirst/core';
import type { ContainerStatus, Pod, Workload } from './kubectl.ts';

const FATAL_REASONS = ['ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const MOST_RESTARTS = 3;

/** A container in a crash loop is seen in turn as waiting and as having exited. */
function troubleOf({ state }: ContainerStatus): string | undefined {
  const { reason, message } = state?.waiting ?? {};
  if (reason) return `is in ${reason}${message ? ` (${message})` : ''}`;
  return state?.terminated?.exitCode ? `exited with ${state.terminated.exitCode}` : undefined;
}

/** Whether a pod that the selector matches is this Deployment's own, runs this image, and has not ended. */
function isOfRollout({ metadata, spec, status }: Pod, workload: Workload, image: string): boolean {
  const replicaSet = `${workload.metadata.name}-${metadata.labels?.['pod-template-hash']}`;
  const hasEnded = metadata.deletionTimestamp || status.phase === 'Failed' || status.phase === 'Succeeded';
  return (
    !hasEnded &&
    metadata.ownerReferences?.some(({ name }) => name === replicaSet) === true &&
    spec.containers.some((container) => container.image === image)
  );
}

/**
 * What holds up the rollout of an image, if anything does. Throws if waiting will not help. The pods that are
 * named in `earlier` were there before it, so their troubles are no verdict on it.
 */
export function whyWaiting(
  pods: readonly Pod[],
  workload: Workload,
  image: string,
  earlier: ReadonlySet<string>,
): string | undefined {
  let why: string | undefined;
  for (const { metadata, status } of pods.filter((pod) => isOfRollout(pod, workload, image))) {
    const { initContainerStatuses: init = [], containerStatuses: main = [] } = status;
    // Init containers go first: while one fails, the others say only `PodInitializing`.
    for (const container of [...init, ...main]) {
      const trouble = troubleOf(container);
      if (!trouble) continue;
      const subject = init.includes(container) ? `init container ${container.name} of ` : '';
      const said = `${subject}pod ${metadata.name} ${trouble}`;
      const isHopeless =
        FATAL_REASONS.includes(container.state?.waiting?.reason ?? '') ||
        container.restartCount >= MOST_RESTARTS;
      if (isHopeless && !earlier.has(metadata.name)) throw new ToolError(`The ${said}.`);
      why ??= said;
    }
  }
  return why;
}
