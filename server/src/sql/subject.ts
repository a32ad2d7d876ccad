import { plainStatement } from './plain';
import { isPlainWrite } from './read/triage';

/** The one table or routine that a plain definition is about, in lower case and without its schema. */
export type Subject = { readonly kind: 'table' | 'routine'; readonly name: string } | typeof NOTHING;

/** Of a statement that writes and changes no definition. */
const NOTHING = { kind: 'nothing' } as const;

const named = (name: string): string =>
  `(?!if\\s|only\\s)(?:(?:\\w+|"\\w+")\\.)??(?:${name})(?=[\\s(])(?!\\s*(?:\\.|--|/\\*))`;
const NAME = named('(?=\\w+[\\s(]|"\\w+")"?(\\w{1,60})"?');
const SAME_NAME = named('(?=[\\w"])(?:\\1|"\\1")');
const TABLE =
  `create\\s+(?:unlogged\\s+)?table\\s+(?:if\\s+not\\s+exists\\s+)?(?=[\\w".]+\\s*\\()|` +
  `create\\s+(?:unique\\s+)?index\\s[\\w\\s"]{0,120}?\\bon\\s+(?:only\\s+)?|` +
  `alter\\s+table\\s+(?:if\\s+exists\\s+)?(?:only\\s+)?`;
const ROUTINE = `create\\s+(?:or\\s+replace\\s+)?(?:function|procedure)\\s+(?=[\\w".]+\\s*\\()`;
const DEFINITION = new RegExp(`^(?:${TABLE}|(${ROUTINE}))${NAME}`, 'i');
// With any of these a statement ties its table to another name, or is about replication itself.
const FURTHER = '(?:like|inherits?|partition|rename|schema|select|repl\\w*)\\b';
const REACHES_FURTHER = new RegExp(`\\b${FURTHER}`, 'i');

// The name in its first statement, if that defines a table, is the only one that a later definition may have.
const SERIES = new RegExp(
  `(?=(?:${TABLE})${NAME}|)(?:\\s*(?:` +
    `(?=insert\\s|(?:${TABLE})${SAME_NAME})${plainStatement(`(?:${FURTHER}|do\\s+update)`)}|` +
    `(?=(?:grant|revoke|comment)\\s)${plainStatement()})){1,100}`,
  'iy',
);

/** Read from the text alone, so that a definition which nothing uses need never be parsed. Undefined in any doubt. */
export function subjectOf(text: string): Subject | undefined {
  const match = DEFINITION.exec(text);
  if (!match) return isPlainWrite(text) ? NOTHING : undefined;
  const name = (match[2] ?? '').toLowerCase();
  if (match[1] !== undefined) return { kind: 'routine', name };
  return REACHES_FURTHER.test(text) ? undefined : { kind: 'table', name };
}

/** The plain statements in a row from here that are about one table or about nothing. Only semicolons end them. */
export function seriesAt(text: string, start: number): { subject: Subject; end: number } | undefined {
  SERIES.lastIndex = start;
  const match = SERIES.exec(text);
  if (!match) return undefined;
  const name = match[1]?.toLowerCase();
  return { subject: name === undefined ? NOTHING : { kind: 'table', name }, end: SERIES.lastIndex };
}
