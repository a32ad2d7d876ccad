import { fstatSync, writeFileSync } from 'node:fs';
import { reasonOf } from '../disk/read';
import { EXIT } from './exit';

const STDOUT = 1;

/** Writes to standard output. Throws if that is a file or a device that does not take it all. */
export function print(text: string | Uint8Array): void {
  const stats = fstatSync(STDOUT);
  const isStream = stats.isFIFO() || stats.isSocket() || (stats.isCharacterDevice() && process.stdout.isTTY);
  if (isStream) return void watched(process.stdout).write(text);
  try {
    // For a file, process.stdout ignores a short write.
    writeFileSync(STDOUT, text);
  } catch (error) {
    throw new Error(`cannot write to standard output: ${reasonOf(error)}`, { cause: error });
  }
}

/** Standard error, opened when first needed, since a pipe or a terminal loads Node's networking. */
export function stderr(): NodeJS.WriteStream {
  return watched(process.stderr);
}

function watched(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return stream.listeners('error').includes(noteWriteError) ? stream : stream.on('error', noteWriteError);
}

/** A reader such as `head` may leave early. The exit status still tells the result. */
function noteWriteError(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') process.exitCode = EXIT.couldNotRun;
}
