import type { Action, Listing, Publication } from '../catalog/model';
import { ACTIONS } from '../catalog/options';
import { currentFilter } from '../rules/fixes/listing';
import { tokenize } from '../sql/lexer';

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
