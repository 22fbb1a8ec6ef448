import { childEnvironment, ToolError } from '@askfirst/core';
import type { SettingsOf } from '../config/schema.ts';
import { KUBECTL_VARIABLES } from '../process/environment.ts';
import type { Script, ScriptResult } from '../process/shell.ts';
import { type Executor, outputOf } from '../target/executor.ts';
import type { StateStore } from '../target/state.ts';
import { Unanswered } from '../target/unanswered.ts';

/** How kubectl says that the API server has judged a write. Any other failure leaves open whether it landed. */
const WRITE_REFUSED = /\((NotFound|Forbidden|BadRequest|Invalid)\)| is invalid|denied (the )?request/;
/** The one failure of a read that says something about what was asked for. */
const READ_REFUSED = /\(NotFound\)/;

/** A container of a pod. */
export interface Container {
  readonly name: string;
  readonly image: string;
}

/** The containers of a pod, or some of them. */
export interface PodSpec {
  readonly containers: readonly Container[];
  readonly initContainers?: readonly Container[] | undefined;
}

/** How one container of a pod stands. */
export interface ContainerStatus {
  readonly name: string;
  readonly restartCount: number;
  readonly state?: {
    readonly waiting?: { readonly reason?: string; readonly message?: string };
    readonly terminated?: { readonly exitCode: number };
  };
}

/** The parts of a Deployment that the driver reads. */
export interface Workload {
  readonly metadata: { readonly name: string; readonly generation: number };
  readonly spec: {
    readonly replicas: number;
    readonly paused?: boolean;
    readonly selector: { readonly matchLabels?: Readonly<Record<string, string>> };
    readonly template: { readonly spec: PodSpec };
  };
  readonly status: Partial<
    Record<'observedGeneration' | 'replicas' | 'updatedReplicas' | 'availableReplicas', number>
  >;
}

/** The parts of a Pod that the driver reads. */
export interface Pod {
  readonly metadata: {
    readonly name: string;
    readonly deletionTimestamp?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly ownerReferences?: readonly { readonly name: string }[];
  };
  readonly spec: PodSpec;
  readonly status: { readonly phase?: string } & Partial<
    Record<'containerStatuses' | 'initContainerStatuses', readonly ContainerStatus[]>
  >;
}

/** kubectl, pinned to the config's context and namespace. */
export class Kubectl {
  readonly #executor: Executor;
  readonly #settings: SettingsOf<'kubernetes'>;

  constructor(executor: Executor, settings: SettingsOf<'kubernetes'>) {
    this.#executor = executor;
    this.#settings = settings;
  }

  /** Runs a command and parses what it prints. One that got no verdict from the cluster is `Unanswered`. */
  async json<Result>(args: readonly string[], options: Pick<Script, 'signal'> = {}): Promise<Result> {
    const ending = await this.#run([...args, '--output=json'], options);
    const isVerdict = (args[0] === 'get' ? READ_REFUSED : WRITE_REFUSED).test(ending.stderr);
    return JSON.parse(
      outputOf(`kubectl ${args[0]}`, ending, isVerdict ? ToolError : Unanswered) || 'null',
    ) as Result;
  }

  /** The address of the API server that the context stands for. */
  async server(): Promise<string> {
    const args = ['config', 'view', '--minify', '--output=jsonpath={.clusters[0].cluster.server}'];
    return outputOf('kubectl config', await this.#run(args, {}));
  }

  /** The lock and the ledger, as a ConfigMap. The API server refuses a write to one that has changed. */
  stateStore(): StateStore {
    const { deployment, container, namespace } = this.#settings;
    const name = ['safe-deploy', deployment, container].filter(Boolean).join('.');
    return {
      place: `the ConfigMap ${namespace}/${name}`,
      read: async () => {
        type ConfigMap = { metadata: { resourceVersion: string }; data?: { state?: string } };
        const found = await this.json<ConfigMap | null>(['get', 'configmap', name, '--ignore-not-found']);
        return found ? { stamp: found.metadata.resourceVersion, text: found.data?.state ?? '' } : undefined;
      },
      swap: async (resourceVersion, state) => {
        const metadata = { name, resourceVersion, labels: { 'app.kubernetes.io/managed-by': 'safe-deploy' } };
        const input = new Blob([
          JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { state } }),
        ]);
        const verb = resourceVersion ? 'replace' : 'create';
        const ending = await this.#run([verb, '--validate=false', '--filename=-'], { input });
        if (ending.failure && /\((Conflict|AlreadyExists)\)/.test(ending.stderr)) return false;
        outputOf(`kubectl ${verb}`, ending);
        return true;
      },
    };
  }

  #run(args: readonly string[], options: Pick<Script, 'signal' | 'input'>): Promise<ScriptResult> {
    const { context, namespace, kubeconfig } = this.#settings;
    const pinned = [`--context=${context}`, `--namespace=${namespace}`];
    if (kubeconfig) pinned.push(`--kubeconfig=${this.#executor.path(kubeconfig)}`);
    const variables = { ...childEnvironment(KUBECTL_VARIABLES), ...this.#executor.variables() };
    return this.#executor.local.run({
      text: 'exec kubectl "$@"',
      args: [...pinned, ...args],
      variables,
      ...options,
    });
  }
}
