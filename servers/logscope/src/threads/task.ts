/** Work that another thread can do on a part of a file, and that gives plain data. */
export interface Task {
  readonly kind: 'survey' | 'search' | 'count' | 'summary';
  /** What the thread needs in order to gather as this one does. */
  readonly setup?: unknown;
}

/** How a job shares a big file with other threads. */
export interface Share {
  readonly task: Task;
  /** Takes what was found in the next part, whose own line numbers leave out `linesBefore` lines. */
  absorb(findings: never, linesBefore: number): void;
}
