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
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new Error(reasonOf(error), { cause: error });
  }
}

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** UTF-16 is known by its byte-order mark. */
export function encodingOf(bytes: Buffer): Encoding {
  const mark = bytes.toString('hex', 0, 2);
  return mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
}

/** The text of a file as it was saved. A byte-order mark stays, as U+FEFF. */
export function decodeText(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes), { ignoreBOM: true }).decode(bytes);
}

/** `permission denied` rather than `EACCES: permission denied, open '...'`. */
export function reasonOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
