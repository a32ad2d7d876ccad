import { Fragment } from '../base/fragment';
import { SourceFile } from '../base/source';
import type { Statement } from './command';
import type { Token } from './lexer';
import { Tokens } from './read/tokens';

// What a statement does to rows. Few rules ask, so a statement is looked into only then.

/** The rows of an INSERT ... VALUES. A value is undefined unless it is a plain string or number. */
export interface InsertedRows {
  /** The column list; undefined for the table's own order. */
  readonly columns: readonly string[] | undefined;
  readonly rows: readonly (readonly (string | undefined)[])[];
}

function tokensOf({ text }: Statement): Tokens {
  return new Tokens(Fragment.ofFile(new SourceFile('statement', text)));
}

/** Undefined where a query or COPY gives the rows. */
export function insertedRowsOf(statement: Statement): InsertedRows | undefined {
  const tokens = tokensOf(statement);
  const source = tokens.findWord(2, 'values', 'select');
  if (!tokens.isWord(0, 'insert') || !tokens.isWord(source, 'values')) return undefined;
  const list = tokens.find(2, (_, at) => at === source || tokens.isSymbol(at, '('));
  const itemsAt = (opening: number): [number, number][] => tokens.items(opening + 1, tokens.closing(opening) - 1);
  const rows = tokens
    .items(source + 1, Math.min(tokens.last, tokens.findWord(source, 'on', 'returning') - 1))
    .map(([opening]) => itemsAt(opening).map(([first, last]) => constantIn(tokens.list.slice(first, last + 1))));
  return { columns: list < source ? itemsAt(list).map(([first]) => tokens.name(first).name) : undefined, rows };
}

function constantIn([first, second, ...rest]: readonly Token[]): string | undefined {
  if (first?.value === '-' && second?.kind === 'number' && rest.length === 0) return `-${second.value}`;
  const isWhole = !second || (second.value === '::' && rest.length === 1);
  return isWhole && (first?.kind === 'string' || first?.kind === 'number') ? first.value : undefined;
}

/** The columns that an UPDATE, an upsert or a MERGE sets. */
export function assignedColumnsOf(statement: Statement): string[] {
  const tokens = tokensOf(statement);
  const set = tokens.findWord(1, 'set');
  const end = tokens.find(
    set,
    (_, at) => tokens.isWord(at, 'from', 'where', 'returning') && !tokens.isWord(at - 1, 'distinct'),
  );
  return tokens.items(set + 1, Math.min(tokens.last, end - 1)).flatMap(([first]) => {
    const targets = tokens.isSymbol(first, '(')
      ? tokens.items(first + 1, tokens.closing(first) - 1)
      : [[first] as const];
    return targets.map(([at]) => tokens.name(at).name);
  });
}
