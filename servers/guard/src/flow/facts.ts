/** What a session's past says of one call. It is JSON. */
export interface Flow {
  /** The session has read outside text. */
  readonly outside: boolean;
  /** The call's destinations that nobody has vouched for. */
  readonly unvouched: readonly string[];
  /** It carries a secret that the session has read. */
  readonly secret: boolean;
  /** It repeats outside text that the user did not ask for. */
  readonly repeats: boolean;
  /** Why it has to ask, though it may only read. Each is a sentence or two. */
  readonly concerns: readonly string[];
  /** For a call that destroys nothing: why `--auto` asks all the same. With none, it runs. */
  readonly doubts?: readonly string[] | undefined;
}

/** What is known of a call that the guard makes itself, whose result no model reads. */
export const NO_FLOW: Flow = { outside: false, unvouched: [], secret: false, repeats: false, concerns: [] };
