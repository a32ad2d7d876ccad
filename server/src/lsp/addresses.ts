import { isAbsolute, join } from 'node:path';
import type { Location, Range } from 'vscode-languageserver/node';
import { URI } from 'vscode-uri';
import type { Span } from '../base/source';

/** The manual ships beside dist/. */
export const DOCS_URI = URI.file(join(__dirname, '..', 'docs')).toString();

/** Translates between the client's URIs and the review's paths. */
export class Addresses {
  readonly #uris = new Map<string, string>();

  /** Anything but a file keeps its URI as its path, which makes it a script of its own. */
  pathOf(uri: string): string {
    const parsed = URI.parse(uri);
    if (parsed.scheme !== 'file') return uri;
    // Outside Windows, fsPath makes a relative path of /c:/db.
    return isAbsolute(parsed.fsPath) ? parsed.fsPath : parsed.path;
  }

  /** Editors escape a URI in different ways, and some know a document only by their own. */
  adopt(uri: string): string {
    const path = this.pathOf(uri);
    this.#uris.set(path, uri);
    return path;
  }

  uriOf(path: string): string {
    let uri = this.#uris.get(path);
    if (uri === undefined) this.#uris.set(path, (uri = isAbsolute(path) ? URI.file(path).toString() : path));
    return uri;
  }

  locationOf(span: Span): Location {
    return { uri: this.uriOf(span.file.path), range: rangeOf(span) };
  }
}

export function rangeOf({ file, start, end }: Span): Range {
  return { start: file.positionAt(start), end: file.positionAt(end) };
}

export const START_OF_FILE: Range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };
