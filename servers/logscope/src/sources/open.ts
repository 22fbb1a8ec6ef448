import type { Scan } from '../query/scan.ts';
import { ClusterSource } from './cluster/cluster-source.ts';
import { FileSource } from './files/file-source.ts';
import type { LogSource } from './log-source.ts';

/** The sources of the apps that a name or glob selects. The journal is read only from `since` on. */
export async function openSources(scan: Scan, app: string | undefined, since?: number): Promise<LogSource[]> {
  const { files, clusters } = await scan.discover(app, since);
  return [
    ...Map.groupBy(files, (file) => file.app)
      .entries()
      .map(([name, own]) => new FileSource(scan, name, own)),
    ...clusters.map((cluster) => new ClusterSource(scan, cluster)),
  ];
}
