import type { Option, OptionValue, PublicationCommand, TableItem } from '../command';
import { type Cursor, UNFAMILIAR } from './cursor';
import { readParenthesised } from './expression';

const ALTERING_VERBS = ['add', 'set', 'drop'] as const;

/** CREATE or ALTER PUBLICATION with a list of tables, from the publication's name on. */
export function readPublication(cursor: Cursor, isCreate: boolean): PublicationCommand {
  const publication = cursor.name();
  const verb = isCreate ? 'create' : ALTERING_VERBS.find((word) => word === cursor.syntax);
  if (!verb) throw UNFAMILIAR;
  cursor.expect(isCreate ? 'for' : verb);
  cursor.expect('table');
  const items = cursor.list(readItem);
  const options = isCreate && cursor.accept('with') ? cursor.enclosedList(readOption) : [];
  return { kind: 'publication', verb, publication, allTables: undefined, items, options, repeatedTableWord: undefined };
}

function readItem(cursor: Cursor): TableItem {
  const only = cursor.accept('only');
  const { start } = cursor;
  const table = cursor.qualifiedName();
  const listStart = cursor.start;
  const columns = cursor.syntax === '(' ? { names: cursor.names(), span: cursor.spanFrom(listStart) } : undefined;
  const filterStart = cursor.start;
  const filter = cursor.accept('where')
    ? { expression: readParenthesised(cursor), span: cursor.spanFrom(filterStart) }
    : undefined;
  return { kind: 'table', table, only, columns, filter, span: cursor.spanFrom(start) };
}

function readOption(cursor: Cursor): Option {
  const { start } = cursor;
  const name = cursor.name();
  return { name, value: cursor.accept('=') ? readValue(cursor) : undefined, span: cursor.spanFrom(start) };
}

function readValue(cursor: Cursor): OptionValue {
  const { start, syntax } = cursor;
  return syntax === 'true' || syntax === 'false'
    ? { type: 'word', text: cursor.take(), span: cursor.spanFrom(start) }
    : { type: 'string', text: cursor.string(), span: cursor.spanFrom(start) };
}
