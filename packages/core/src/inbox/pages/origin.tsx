/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import { Text } from './text.tsx';

/** Where a plan or a session comes from. */
export interface Origin {
  readonly server: string;
  readonly project: string | undefined;
}

export const From: FC<{ origin: Origin }> = ({ origin: { server, project } }) => (
  <Text of={project ? `${server} in ${project}` : server} />
);

export const sessionPath = (base: string, session: string): string =>
  `${base}/sessions/${encodeURIComponent(session)}`;

export const batchPath = (base: string, session: string | undefined): string =>
  `${base}/batch${session ? `?${new URLSearchParams({ session })}` : ''}`;
