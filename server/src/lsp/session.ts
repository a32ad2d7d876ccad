import type { ClientCapabilities, Connection, Position } from 'vscode-languageserver/node';
import type { Review } from '../review/workspace';
import type { Addresses } from './addresses';
import type { EditorSettings } from './settings';

/** What the handler of a request may use. */
export interface Session {
  readonly connection: Connection;
  readonly client: ClientCapabilities;
  readonly addresses: Addresses;
  readonly settings: EditorSettings;
  /** Of everything that the client has sent so far. */
  review(): Review;
}

/** A position of the client's, in the terms of the current review. */
export function offsetOf(
  session: Session,
  uri: string,
  position: Position,
): { review: Review; path: string; offset: number } {
  const review = session.review();
  const path = session.addresses.pathOf(uri);
  return { review, path, offset: review.scriptOf(path)?.file.offsetAt(position) ?? 0 };
}
