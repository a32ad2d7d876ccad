import { Fragment } from '../base/fragment';
import { SourceFile, type Span, textOf } from '../base/source';
import type { Command, Statement } from '../sql/command';
import { isName, tokenize } from '../sql/lexer';
import { Tokens } from '../sql/read/tokens';
import { splitText } from '../sql/split';

// A subscriber runs the migration's own words where it can, since the catalog keeps only what replication depends on.

/** The statement's command with spans into its SQL, which dynamic SQL and migrations in code do not show in their file. */
export function commandInSql(statement: Statement): Command {
  return splitText(statement.text)[0]?.command ?? statement.command;
}

export function tokensOf(sql: string): Tokens {
  return new Tokens(Fragment.ofFile(new SourceFile('statement', sql)));
}

/** Every name in some SQL, those in a string such as that of `nextval('app.ids')` too. */
export function wordsIn(sql: string): string[] {
  const tokens = tokenize(sql);
  return tokens.flatMap((token, at) => {
    if (isName(token)) return [token.value];
    const isRelation = token.kind === 'string' && tokens[at - 2]?.value === 'nextval';
    return isRelation ? wordsIn(token.value) : [];
  });
}

export type ClauseKind = (typeof CLAUSES)[number] | 'not';

/** One clause of a column's definition. `naming` is its `CONSTRAINT name ` or empty, and `sql` the rest. */
export interface Clause {
  readonly kind: ClauseKind;
  readonly naming: string;
  readonly sql: string;
}

const CLAUSES = ['check', 'unique', 'primary', 'references', 'generated', 'collate', 'default', 'null'] as const;

/** Cuts `name type clause...` into the name with its type, and the clauses. */
export function readColumnSql(sql: string): { head: string; clauses: Clause[] } {
  const tokens = tokensOf(sql);
  const starts: number[] = [];
  let openCases = 0;
  for (let at = 2; at <= tokens.last; at = tokens.closing(at) + 1) {
    openCases += tokens.isWord(at, 'case') ? 1 : tokens.isWord(at, 'end') ? -1 : 0;
    const startsClause = tokens.isWord(at, 'not')
      ? tokens.isWord(at + 1, 'null')
      : tokens.isWord(at, 'constraint', ...CLAUSES);
    const goesOn =
      tokens.isWord(at - 1, 'default', 'not', 'set', 'by', 'constraint', 'references') ||
      tokens.isWord(at - 2, 'constraint') ||
      tokens.list[at - 1]?.kind === 'operator' ||
      tokens.isSymbol(at - 1, '.');
    if (startsClause && !goesOn && openCases === 0) starts.push(at);
  }
  const clauses = starts.map((first, index): Clause => {
    const body = tokens.isWord(first, 'constraint') ? first + 2 : first;
    return {
      kind: CLAUSES.find((word) => tokens.isWord(body, word)) ?? 'not',
      naming: body > first ? `${tokens.slice(first, body - 1).text} ` : '',
      sql: tokens.slice(body, (starts[index + 1] ?? tokens.last + 1) - 1).text,
    };
  });
  return { head: tokens.slice(0, (starts[0] ?? tokens.last + 1) - 1).text, clauses };
}

export function columnSql(head: string, clauses: readonly Clause[]): string {
  return [head, ...clauses.map(({ naming, sql }) => naming + sql)].join(' ');
}

/** The text of `outer` from where `inner` starts. */
export function textFrom(inner: Span, outer: Span): string {
  return textOf({ ...outer, start: inner.start });
}

/** A CREATE TABLE without its foreign keys, which apply does not enforce and whose tables a subscriber may lack. */
export function withoutForeignKeys(sql: string): string {
  const tokens = tokensOf(sql);
  const opening = tokens.find(0, (_, at) => tokens.isSymbol(at, '('));
  if (!tokens.words().includes('references')) return sql;
  const closing = tokens.closing(opening);
  const elements = tokens.items(opening + 1, closing - 1).flatMap(([first, last]) => {
    const { text } = tokens.slice(first, last);
    if (tokens.isWord(tokens.isWord(first, 'constraint') ? first + 2 : first, 'foreign')) return [];
    if (tokens.findWord(first, 'references') > last) return [text];
    const { head, clauses } = readColumnSql(text);
    const kept = clauses.filter(({ kind }) => kind !== 'references');
    return [columnSql(head, kept)];
  });
  const list = elements.length > 0 ? ` (\n  ${elements.join(',\n  ')}\n)` : '';
  return `${tokens.slice(0, opening - 1).text}${list}${sql.slice(tokens.list[closing]?.end)}`;
}
