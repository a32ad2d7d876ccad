import type { Script } from '../project/plan';
import type { Topology } from '../replication/topology';
import type { Review } from '../review/workspace';

/**
 * Those that a file runs in, and then those of the scripts beside it. In a folder that is no history each script is
 * reviewed alone, yet one may publish a table that another creates.
 */
export function topologiesAround(
  review: Review,
  path: string,
  isWanted: (script: Script) => boolean = () => true,
): Topology[] {
  const own = review.topologiesOf(path);
  const neighbours = own.flatMap(({ deployment }) => deployment.plan.neighbours).filter(isWanted);
  return [...new Set([...own, ...neighbours.flatMap(({ file }) => review.topologiesOf(file.path))])];
}
