import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { isInside, pathWithin } from '../../base/paths';
import { repositoryOf } from '../../disk/git';
import { displayPath } from './reported';

/** A file as a code host knows it: from the top of its repository, and not through a link. */
export function repositoryPath(path: string): string {
  if (!isAbsolute(path)) return path;
  const real = existsSync(path) ? realpathSync.native(path) : path;
  for (const start of [process.cwd(), real]) {
    const root = repositoryOf(start);
    const inside = root === undefined ? undefined : [real, path].find((each) => isInside(root, each));
    if (root !== undefined && inside !== undefined) return pathWithin(root, inside);
  }
  return displayPath(path);
}
