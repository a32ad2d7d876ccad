import type { Action, Column, ColumnType, Listing, Publication } from '../catalog/model';
import { builtinType } from '../catalog/expressions/builtins';
import { ACTIONS } from '../catalog/options';
import { currentFilter } from '../rules/fixes/listing';
import { tokenize } from '../sql/lexer';
import { quoteName } from '../sql/quote';

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `a, b and c`. Past the limit, the rest are counted. */
export function listed(items: readonly string[], limit = 6): string {
  const shown = items.length > limit ? [...items.slice(0, limit - 1), `${items.length - limit + 1} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.slice(-1).join('')}` : shown.join('');
}

export function columnNames(columns: readonly Column[]): string {
  return columns.map(({ name }) => quoteName(name)).join(', ');
}

export function typeName({ name, definition, isArray }: ColumnType): string {
  const display = definition ? quoteName(definition.name) : (builtinType(name)?.display ?? quoteName(name));
  return isArray ? `${display}[]` : display;
}

export function actionsOf(publication: Publication): Action[] {
  return ACTIONS.filter((action) => publication.publish.value.has(action));
}

/** The condition in today's column names, without comments or line breaks. Undefined if EXECUTE built it. */
export function filterOnOneLine(listing: Listing): string | undefined {
  const text = currentFilter(listing);
  if (text === undefined) return undefined;
  const tokens = tokenize(text);
  const spaced = tokens.map(
    ({ start, end }, at) => (tokens[at - 1]?.end === start ? '' : ' ') + text.slice(start, end),
  );
  return spaced.join('').trim();
}
