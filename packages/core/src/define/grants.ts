/** A kind of call that a person may let run unasked for the rest of a session. */
export interface GrantScope {
  /** What the person reads, such as `write_file in /srv/docs`. */
  readonly covers: string;
  /** A grant covers only calls that give the same key. Put in it all that must not change. */
  readonly key: string;
  /** Where the call lands. A grant must cover each of them, and a name covers those that go on from it with `/`. */
  readonly places?: readonly string[] | undefined;
}

/** The choices of `remember` beside `once`. A later call is covered only if it offers the same choice. */
export interface Remember {
  readonly here?: GrantScope | undefined;
  readonly tool?: GrantScope | undefined;
  /** JSON that the trail keeps, masked, with the person's yes or no. `host.trail` reads it back. */
  readonly note?: unknown;
}
