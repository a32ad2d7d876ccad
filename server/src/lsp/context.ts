import { isAbsolute } from 'node:path';
import type { ClientCapabilities, Connection, Position } from 'vscode-languageserver/node';
import type { Problem } from '../ide/protocol';
import type { EditorSettings } from '../ide/settings';
import type { Failure } from '../review/finding';
import type { Review } from '../review/workspace';
import type { Addresses } from './addresses';

/** What the handler of a request may use. */
export interface RequestContext {
  readonly connection: Connection;
  readonly client: ClientCapabilities;
  readonly addresses: Addresses;
  readonly settings: EditorSettings;
  /** The review of everything that the client has sent so far. */
  review(): Review;
  /** Settles once `review` follows the migrations in code too, whose grammars load on demand. */
  whenReady(): Promise<void>;
  /** What could not be read or reviewed. */
  failures(): Failure[];
  /** Takes up a change on disk without waiting for a watcher. */
  changedOnDisk(path: string): void;
}

/** A position of the client's, in the terms of the current review. */
export function offsetOf(
  context: RequestContext,
  uri: string,
  position: Position,
): { review: Review; path: string; offset: number } {
  const review = context.review();
  const path = context.addresses.pathOf(uri);
  return { review, path, offset: review.scriptOf(path)?.file.offsetAt(position) ?? 0 };
}

/** For an answer that would be wrong if some file could not be read. */
export function withAllFiles<Result>(context: RequestContext, compute: (review: Review) => Result): Result | Problem {
  const failure = context.failures().find(({ path }) => isAbsolute(path));
  return failure ? { problem: `${failure.path}: ${failure.message}` } : orProblem(() => compute(context.review()));
}

export function orProblem<Result>(compute: () => Result): Result | Problem {
  try {
    return compute();
  } catch (error) {
    return { problem: (error as Error).message };
  }
}
