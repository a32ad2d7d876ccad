import type { ClientCapabilities, Connection, Position } from 'vscode-languageserver/node';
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
  /** What could not be read or reviewed. */
  failures(): Failure[];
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
