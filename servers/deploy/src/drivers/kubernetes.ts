import { ToolError } from '@askfirst/core';
import type { SettingsOf } from '../config/schema.ts';
import type { Executor, StepContext } from '../target/executor.ts';
import { knownVersions } from '../target/ledger.ts';
import { readState, type StateStore } from '../target/state.ts';
import { untilAnswered } from '../target/unanswered.ts';
import { Repository } from '../versions/repository.ts';
import { isVersionName, sameSource, type Version } from '../versions/version.ts';
import { type Driver, type Live, type Move, Superseded } from './driver.ts';
import { type Container, Kubectl, type Pod, type PodSpec, type Workload } from './kubectl.ts';
import { whyWaiting } from './pods.ts';

const POLL_MS = 500;

/** Whether every pod is of the latest template. The Available condition would pass on the old ones. */
function hasOnlyNewPods({ metadata, status }: Workload): boolean {
  return (
    (status.observedGeneration ?? 0) >= metadata.generation && status.replicas === status.updatedReplicas
  );
}

/** No pods at all is no proof that an image works. */
function isRolledOut(workload: Workload): boolean {
  const { spec, status } = workload;
  return spec.replicas > 0 && hasOnlyNewPods(workload) && (status.availableReplicas ?? 0) >= spec.replicas;
}

/**
 * Sets a Deployment's image. Revision numbers move and `rollout undo` toggles, so it knows its revision
 * by the pod template, as Kubernetes itself does, and goes back by image.
 */
export class KubernetesDriver implements Driver {
  readonly stateStore: StateStore;
  readonly hosts = [undefined];
  readonly verifies = true;
  readonly shipsByName = true;
  readonly #executor: Executor;
  readonly #settings: SettingsOf<'kubernetes'>;
  readonly #kubectl: Kubectl;
  /** The containers that this deployment changes, with the images that they had. */
  #before: PodSpec | undefined;
  /** The Deployment as this deployment last left it, in the cluster's own spelling. */
  #ours: Workload | undefined;
  /** The names of the pods that were there before it last changed the Deployment. */
  #earlierPods: ReadonlySet<string> = new Set();

  constructor(executor: Executor, settings: SettingsOf<'kubernetes'>) {
    this.#executor = executor;
    this.#settings = settings;
    this.#kubectl = new Kubectl(executor, settings);
    this.stateStore = this.#kubectl.stateStore();
  }

  async live(): Promise<Live> {
    const workload = await this.#get();
    const { image } = this.#container(workload);
    const name = this.#versionIn(image);
    if (workload.spec.replicas === 0) return { unknown: 'the Deployment is scaled to zero' };
    if (!hasOnlyNewPods(workload)) return { unknown: `the rollout of ${image} is not complete` };
    if (!workload.status.availableReplicas) return { unknown: `no pod of ${image} is ready` };
    if (name) return { version: { name } };
    return { unknown: `it runs ${image}, which does not fit \`image\``, isForeign: true };
  }

  destination(): Promise<string> {
    return this.#kubectl.server();
  }

  checkMove(from: Version | undefined, to: Version): void {
    if (from?.name !== to.name || sameSource(from, to)) return;
    throw new ToolError(
      `The tag ${to.name} has moved since it was deployed. The image would keep its name, so Kubernetes would ` +
        'keep the old pods. Deploy a new tag, or the commit.',
    );
  }

  async prepare({ name }: Version, _kind: unknown, work: StepContext): Promise<void> {
    if (!/^\w[\w.-]*$/.test(name))
      throw new ToolError(`${name} cannot be an image's tag. Deploy another tag, or a commit.`);
    const workload = await this.#insist(() => this.#get(work), work);
    const subject = `The Deployment ${this.#settings.deployment}`;
    if (workload.spec.replicas === 0)
      throw new ToolError(
        `${subject} has zero replicas, so no pod could show that ${name} works. Scale it up first.`,
      );
    if (workload.spec.paused) throw new ToolError(`${subject} is paused. Resume it first.`);
    const imageOf = ({ name, image }: Container): Container => ({ name, image });
    this.#before = {
      containers: [imageOf(this.#container(workload))],
      initContainers: (await this.#insist(() => this.#initContainersOf(workload), work)).map(imageOf),
    };
  }

  activate({ name }: Version, _move: Move, _host: unknown, work: StepContext): Promise<void> {
    const image = this.#settings.image.replace('{version}', name);
    const update = (containers: readonly Container[] = []): Container[] =>
      containers.map((container) => ({ ...container, image }));
    return this.#roll(
      { containers: update(this.#before?.containers), initContainers: update(this.#before?.initContainers) },
      work,
    );
  }

  async confirm(work: StepContext): Promise<void> {
    this.#ours ??= await this.#insist(() => this.#get(work), work);
    await this.#awaitPods(this.#ours, work);
  }

  async probe(work: StepContext): Promise<string | undefined> {
    const workload = await this.#get(work);
    this.#checkStillOurs(workload);
    const { availableReplicas: ready = 0 } = workload.status;
    // Pods that an autoscaler has added since the rollout may still be starting.
    const wanted = Math.min(workload.spec.replicas, this.#ours?.spec.replicas ?? workload.spec.replicas);
    if (wanted === 0) return 'the Deployment is scaled to zero';
    return ready < wanted ? `only ${ready} of ${wanted} pods are ready` : undefined;
  }

  async putBack(_host: unknown, work: StepContext): Promise<boolean> {
    if (this.#before) await this.#roll(this.#before, work);
    return this.#before !== undefined;
  }

  #insist<Answer>(ask: () => Promise<Answer>, work: StepContext): Promise<Answer> {
    return untilAnswered(ask, this.#settings, work);
  }

  #get(work?: StepContext): Promise<Workload> {
    return this.#kubectl.json(['get', 'deployment', this.#settings.deployment], { signal: work?.signal });
  }

  #container({ spec }: Workload): Container {
    const { containers } = spec.template.spec;
    const { container, deployment } = this.#settings;
    const [only, ...more] = containers.filter(({ name }) => name === (container ?? name));
    if (only && more.length === 0) return only;
    throw new ToolError(
      `Set \`container\` to one of those in ${deployment}: ${containers.map(({ name }) => name).join(', ')}.`,
    );
  }

  #checkStillOurs(workload: Workload): void {
    const { image } = this.#container(workload);
    if (this.#ours === undefined || image === this.#container(this.#ours).image) return;
    throw new Superseded(
      `Somebody else set the image of ${this.#settings.deployment} to ${image} meanwhile.`,
    );
  }

  /** The version in an image's tag, if the image fits `image`. */
  #versionIn(image: string): string | undefined {
    const [start = '', end = ''] = this.#settings.image.split('{version}');
    const name = image.slice(start.length, image.length - end.length);
    return image === start + name + end && isVersionName(name) ? name : undefined;
  }

  /**
   * The init containers that run the service's own image: the container's, or an earlier version that they
   * were left at. One with a tag that is no version, such as `api:tools`, is somebody's choice.
   */
  async #initContainersOf(workload: Workload): Promise<Container[]> {
    const { image } = this.#container(workload);
    const isVersion = async (name: string | undefined): Promise<boolean> =>
      name !== undefined &&
      (knownVersions((await readState(this.stateStore)).ledger).some((known) => known.name === name) ||
        (await new Repository(this.#executor.target.dir).find(name))?.name === name);
    const own: Container[] = [];
    for (const init of workload.spec.template.spec.initContainers ?? [])
      if (init.image === image || (await isVersion(this.#versionIn(init.image)))) own.push(init);
    return own;
  }

  async #roll(images: PodSpec, work: StepContext): Promise<void> {
    this.#ours = await this.#insist(() => this.#setImages(images, work), work);
    await this.#awaitPods(this.#ours, work);
  }

  /** Can be repeated after a write that got no answer: it looks first whether that landed. */
  async #setImages(images: PodSpec, work: StepContext): Promise<Workload> {
    const { deployment } = this.#settings;
    const workload = await this.#get(work);
    const { spec } = workload.spec.template;
    // Only containers that are there: a patch would add one that somebody has removed.
    const changesTo = (kind: keyof PodSpec): Container[] =>
      (images[kind] ?? []).filter(({ name, image }) =>
        spec[kind]?.some((now) => now.name === name && now.image !== image),
      );
    const changes = { containers: changesTo('containers'), initContainers: changesTo('initContainers') };
    const changed = Object.entries(changes).filter(([, containers]) => containers.length > 0);
    if (changed.length === 0) return workload;
    this.#checkStillOurs(workload);
    this.#earlierPods = new Set((await this.#pods(workload, work)).map(({ metadata }) => metadata.name));
    work.signal.throwIfAborted();
    const patch = JSON.stringify({ spec: { template: { spec: Object.fromEntries(changed) } } });
    // Not stopped half way: a write that landed after the rollback's would undo it.
    const patched = await this.#kubectl.json<Workload>([
      'patch',
      'deployment',
      deployment,
      `--patch=${patch}`,
    ]);
    for (const { name, image } of changed.flatMap(([, containers]) => containers))
      work.show(`Set the image of ${name} in ${deployment} to ${image}\n`);
    return patched;
  }

  /** Waits until every pod is of the revision that `ours` describes, and ready. */
  async #awaitPods(ours: Workload, work: StepContext): Promise<void> {
    const { deployment, timeout } = this.#settings;
    const { image } = this.#container(ours);
    const deadline = Date.now() + this.#executor.timeoutMs;
    for (let said = ''; ; await Bun.sleep(POLL_MS)) {
      // The pods have their whole time, even if the API server is away for most of it.
      const now = await untilAnswered(() => this.#get(work), this.#settings, work, deadline);
      this.#checkStillOurs(now);
      if (!Bun.deepEquals(now.spec.template, ours.spec.template))
        throw new ToolError(`Somebody else changed the pods of ${deployment}, which replaced this revision.`);
      if (isRolledOut(now)) return;
      const { updatedReplicas = 0, replicas = 0 } = now.status;
      const why = whyWaiting(await this.#pods(now, work), now, image, this.#earlierPods);
      const news = `${updatedReplicas} of ${now.spec.replicas} pods updated, ${replicas - updatedReplicas} old${why ? `; ${why}` : ''}`;
      if (news !== said) work.show(`${news}\n`);
      said = news;
      if (Date.now() > deadline)
        throw new ToolError(`The pods of ${image} were not ready in ${timeout}: ${news}.`);
    }
  }

  /** The pods that the selector's labels match. They only explain a wait and cut it short, so none will do. */
  async #pods({ spec }: Workload, { signal }: StepContext): Promise<Pod[]> {
    const selector = Object.entries(spec.selector.matchLabels ?? {}).map(([key, value]) => `${key}=${value}`);
    const { items } = await this.#kubectl
      .json<{ items: Pod[] }>(['get', 'pods', `--selector=${selector.join(',')}`], { signal })
      .catch(() => ({ items: [] }));
    return items;
  }
}
