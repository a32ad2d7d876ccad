import { EXIT } from './exit';

/** Opened when first needed, since a pipe or a terminal loads Node's networking. */
export function stderr(): NodeJS.WriteStream {
  return process.stderr.listeners('error').includes(noteWriteError)
    ? process.stderr
    : process.stderr.on('error', noteWriteError);
}

/** A reader such as `head` may leave early. The exit status still tells the result. */
export function noteWriteError(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') process.exitCode = EXIT.couldNotRun;
}
