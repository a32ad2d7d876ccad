import type { Edit } from '../../base/edits';
import type { Fragment } from '../../base/fragment';
import type { Span } from '../../base/source';

/** A key and its value, whatever the format. */
export interface Entry {
  /** The keys and list positions from the top of the file down to here, joined with dots. */
  readonly path: string;
  readonly key: Span;
  /** The value as it is written, with its quotes. */
  readonly span: Span;
  /** The decoded text, which knows its places in the file. Undefined for a map, a list or a reference to a secret. */
  readonly contents: Fragment | undefined;
  /** The same as a string; undefined also where a placeholder or a template makes it unknown. */
  readonly value: string | undefined;
  readonly notation: Notation;
}

/** How text is written at the place of one entry. */
export interface Notation {
  /** Text as it must stand inside the value; undefined where the value's quoting cannot hold it. */
  escape(text: string): string | undefined;
  /** What takes the place of the whole value. */
  quote(value: string): string;
  /** Adds an entry after this one. */
  addAfter(key: string, value: string): Edit;
}

/** What a format's parser makes of a stretch of a file. */
export interface Parsed {
  readonly entries: Entry[];
  readonly comments: Span[];
  /** The first fault. It never quotes the file, which may hold a password. */
  error: { span: Span; reason: string } | undefined;
}

const configEdits = new WeakSet<Edit>();

/** An edit in a config's own notation. Any other edit of a config is one of the SQL that it stands for. */
export function configEdit(span: Span, text: string): Edit {
  const edit = { span, text };
  configEdits.add(edit);
  return edit;
}

export function isConfigEdit(edit: Edit): boolean {
  return configEdits.has(edit);
}

export function insertionAt({ file }: Span, offset: number, text: string): Edit {
  return configEdit({ file, start: offset, end: offset }, text);
}

export function replaceValue({ span, notation }: Entry, value: string): Edit {
  return configEdit(span, notation.quote(value));
}

/** Replaces a part of the decoded value, and keeps the rest as it is written where the quoting allows that. */
export function replaceInValue(entry: Entry, start: number, end: number, text: string): Edit {
  const { contents, notation } = entry;
  const old = contents?.text ?? '';
  const escaped = notation.escape(text);
  if (!contents || old === '' || escaped === undefined)
    return replaceValue(entry, old.slice(0, start) + text + old.slice(end));
  return configEdit(contents.span(start, end), escaped);
}
