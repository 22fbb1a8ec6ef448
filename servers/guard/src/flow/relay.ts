import type { BaseContext, User } from '@askfirst/core';
import { isRecord, type Json, UpstreamRelay } from '@askfirst/core/proxy';
import { noteOutside } from './learning.ts';
import type { Sessions } from './sessions.ts';

/** A relay that remembers resources, prompts and the results of tasks as outside text. */
export class FollowedRelay extends UpstreamRelay {
  readonly sessions: Sessions;

  constructor(sessions: Sessions) {
    super();
    this.sessions = sessions;
  }

  override async read(uri: string, ctx: BaseContext): ReturnType<UpstreamRelay['read']> {
    const result = await super.read(uri, ctx);
    // A view's page goes to the screen, and not to the model.
    if (result && !uri.startsWith('ui://'))
      noteOutside(this.sessions.memoryOf(ctx), 'a resource', { ...result });
    return result;
  }

  override async prompt(
    name: string,
    args: Readonly<Record<string, string>>,
    ctx: BaseContext,
  ): ReturnType<UpstreamRelay['prompt']> {
    const result = await super.prompt(name, args, ctx);
    if (result) noteOutside(this.sessions.memoryOf(ctx), `the prompt ${name}`, { ...result });
    return result;
  }

  override async task(method: string, params: Json, user: User): Promise<Json | undefined> {
    const state = await super.task(method, params, user);
    if (isRecord(state?.result)) noteOutside(this.sessions.memoryOf({ user }), 'a task', state.result);
    return state;
  }
}
