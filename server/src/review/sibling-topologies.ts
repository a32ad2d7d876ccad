import type { Script } from '../project/plan';
import type { Topology } from '../replication/topology';
import type { Review } from './workspace';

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
  const siblingScripts = own.flatMap(({ deployment }) => deployment.plan.siblingScripts).filter(isWanted);
  return [...new Set([...own, ...siblingScripts.flatMap(({ file }) => review.topologiesOf(file.path))])];
}
