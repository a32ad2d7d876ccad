import type { Review } from './workspace';

/** Whether a file runs as a part of one that passes a test, through `\i` or `\ir`. */
export function isIncludedBy(review: Review, path: string, isWanted: (path: string) => boolean): boolean {
  const inclusions = review.topologiesOf(path).flatMap(({ deployment }) => deployment.inclusions);
  const includers = new Set([path]);
  for (const each of includers)
    for (const { from, script } of inclusions) if (script?.file.path === each) includers.add(from.path);
  return [...includers].slice(1).some(isWanted);
}
