import { isPlainWrite } from './read/triage';

/** The one table or routine that a plain definition is about, in lower case and without its schema. */
export type Subject = { readonly kind: 'table' | 'routine'; readonly name: string } | typeof NOTHING;

/** Of a statement that writes and changes no definition. */
const NOTHING = { kind: 'nothing' } as const;

const NAME = '(?:(?:\\w+|"\\w+")\\.)?(?:(\\w{1,60})|"(\\w{1,60})")(?=[\\s(])';
const TABLE =
  `create\\s+(?:unlogged\\s+)?table\\s+(?:if\\s+not\\s+exists\\s+)?(?=[\\w".]+\\s*\\()|` +
  `create\\s+(?:unique\\s+)?index\\s[\\w\\s"]{0,120}?\\bon\\s+(?:only\\s+)?|` +
  `alter\\s+table\\s+(?:if\\s+exists\\s+)?(?:only\\s+)?`;
const ROUTINE = `create\\s+(?:or\\s+replace\\s+)?(?:function|procedure)\\s+(?=[\\w".]+\\s*\\()`;
const DEFINITION = new RegExp(`^(?:${TABLE}|(${ROUTINE}))(?!if\\s|only\\s)${NAME}(?!\\s*(?:\\.|--|/\\*))`, 'i');
// With any of these a statement ties its table to another name, or is about replication itself.
const REACHES_FURTHER = /\b(?:like|inherits?|partition|rename|schema|select|repl\w*)\b/i;

/** Read from the text alone, so that a definition which nothing uses need never be parsed. Undefined in any doubt. */
export function subjectOf(text: string): Subject | undefined {
  const match = DEFINITION.exec(text);
  if (!match) return isPlainWrite(text) ? NOTHING : undefined;
  const name = (match[2] ?? match[3] ?? '').toLowerCase();
  if (match[1] !== undefined) return { kind: 'routine', name };
  return REACHES_FURTHER.test(text) ? undefined : { kind: 'table', name };
}
