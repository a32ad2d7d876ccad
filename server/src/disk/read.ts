import { readFileSync, statSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { LIMITS } from '../base/limits';

/** Throws an error whose message says why the file cannot be reviewed. */
export function readText(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('not a regular file');
    if (stats.size > LIMITS.fileBytes)
      throw new Error(`larger than the limit of ${LIMITS.fileBytes / 2 ** 20} MB for a file`);
    return readFileSync(path, { encoding: 'utf8' });
  } catch (error) {
    throw new Error(reasonOf(error), { cause: error });
  }
}

/** `permission denied` rather than `EACCES: permission denied, open '...'`. */
export function reasonOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
