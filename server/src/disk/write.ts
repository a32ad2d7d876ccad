// Each of these writes all of its bytes or throws, and then leaves the disk as it was.
import {
  accessSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { reasonOf } from './read';

/** Writes a file, which may exist. Its mode, its owner and any symbolic link to it stay. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  const former = statSync(path, { throwIfNoEntry: false });
  // A pipe or a device, such as /dev/stdout, has nothing to lose and cannot be renamed over.
  if (former && !former.isFile()) return writeFileSync(path, content);
  const target = former ? realpathSync(path) : path;
  // A rename would replace even a read-only file.
  if (former) accessSync(target, constants.W_OK);
  const draft = `${dirname(target)}/.replint-${crypto.randomUUID()}`;
  try {
    writeFileSync(draft, content, { flag: 'wx', flush: true, mode: former?.mode });
    if (former) copyPermissions(former, draft);
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

function copyPermissions({ uid, gid, mode }: Stats, path: string): void {
  // Only root may give a file away.
  if (process.getuid?.() === 0) chownSync(path, uid, gid);
  chmodSync(path, mode);
}

/** Creates all of the files or none, since half of a migration would still run. Overwrites nothing. */
export function createFiles(files: readonly { path: string; text: string }[]): void {
  const created: string[] = [];
  for (const { path, text } of files) {
    try {
      const folder = mkdirSync(dirname(path), { recursive: true });
      if (folder) created.push(folder);
      closeSync(openSync(path, 'wx'));
      created.push(path);
      writeFileSync(path, text, { flush: true });
    } catch (error) {
      for (const each of created) rmSync(each, { recursive: true, force: true });
      throw new Error(`cannot write ${path}: ${reasonOf(error)}`, { cause: error });
    }
  }
}
