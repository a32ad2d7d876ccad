// Each of these writes all of its bytes or throws, and then leaves the disk as it was.
import {
  accessSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { SourceFile } from '../base/source';
import { decodeText, type Encoding, encodingOf, reasonOf } from './read';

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

/**
 * Writes all of the files or none, since half of a migration would still run.
 * It overwrites only a file that has a `formerText`, and only while the file still holds that.
 */
export function createFiles(files: readonly { path: string; text: string; formerText?: string }[]): void {
  const undos: (() => void)[] = [];
  const created = (path: string): void => void undos.push(() => rmSync(path, { recursive: true, force: true }));
  for (const { path, text, formerText } of files) {
    try {
      if (formerText === undefined) {
        const folder = mkdirSync(dirname(path), { recursive: true });
        if (folder) created(folder);
        closeSync(openSync(path, 'wx'));
        created(path);
        writeFileSync(path, text, { flush: true });
      } else {
        const former = readFileSync(path);
        if (new SourceFile(path, decodeText(former)).text !== formerText)
          throw new Error('it changed since it was read');
        replaceFile(path, encodeLike(former, text));
        undos.push(() => replaceFile(path, former));
      }
    } catch (error) {
      for (const undo of undos) undo();
      throw new Error(`cannot write ${path}: ${reasonOf(error)}`, { cause: error });
    }
  }
}

/** The text in the encoding of a file, with a byte-order mark if that has one. */
function encodeLike(former: Buffer, text: string): Buffer {
  return encodeText((decodeText(former).startsWith('\uFEFF') ? '\uFEFF' : '') + text, encodingOf(former));
}

export function encodeText(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  return encoding === 'utf-16le' ? Buffer.from(text, 'utf16le') : Buffer.from(text, 'utf16le').swap16();
}
