/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Origin } from '../../plans/sources.ts';
import { Text } from './text.tsx';

export const From: FC<{ origin: Origin }> = ({ origin: { server, project } }) => (
  <Text of={project ? `${server} in ${project}` : server} />
);

export const sessionPath = (base: string, session: string): string =>
  `${base}/sessions/${encodeURIComponent(session)}`;

export const batchPath = (base: string, session: string | undefined): string =>
  `${base}/batch${session ? `?${new URLSearchParams({ session })}` : ''}`;
