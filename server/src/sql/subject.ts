/** The one table or routine that a plain definition is about, in lower case and without its schema. */
export interface Subject {
  readonly kind: 'table' | 'routine';
  readonly name: string;
}

const NAME = '(?:(?:\\w+|"\\w+")\\.)?(?:(\\w{1,60})|"(\\w{1,60})")(?=[\\s(])';
const TABLE = new RegExp(
  `^(?:create\\s+(?:unlogged\\s+)?table\\s+(?:if\\s+not\\s+exists\\s+)?(?=[\\w".]+\\s*\\()|` +
    `create\\s+(?:unique\\s+)?index\\s[\\w\\s"]{0,120}?\\bon\\s+(?:only\\s+)?|` +
    `alter\\s+table\\s+(?:if\\s+exists\\s+)?(?:only\\s+)?)(?!if\\s|only\\s)${NAME}(?!\\s*(?:\\.|--|/\\*))`,
  'i',
);
const ROUTINE = new RegExp(`^create\\s+(?:or\\s+replace\\s+)?(?:function|procedure)\\s+${NAME}\\s*\\(`, 'i');
// With any of these a statement ties its table to another name, or is about replication itself.
const REACHES_FURTHER = /\b(?:like|inherits?|partition|rename|schema|select|repl\w*)\b/i;

/** Read from the text alone, so that a definition which nothing uses need never be parsed. Undefined in any doubt. */
export function subjectOf(text: string): Subject | undefined {
  const table = TABLE.exec(text);
  const match = table ? (REACHES_FURTHER.test(text) ? undefined : table) : ROUTINE.exec(text);
  const name = match?.[1] ?? match?.[2];
  return name === undefined ? undefined : { kind: table ? 'table' : 'routine', name: name.toLowerCase() };
}
