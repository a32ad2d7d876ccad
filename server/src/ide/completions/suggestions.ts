import { type Catalog, displayName } from '../../catalog/model/catalog';
import { isPublishable } from '../../catalog/model/membership';
import type { Column, Table } from '../../catalog/model/objects';
import type { OptionSpec } from '../../postgres/options';
import { quoteName } from '../../postgres/quote';
import { typeSql } from '../../replication/column-types';
import { isInIdentity, isKeyIndex } from '../../replication/keys';
import { hashFunctionOf } from '../../split/buckets';
import type { Cursor } from '../cursor';
import { render } from '../hovers/markdown';
import { optionCard } from '../hovers/options';
import { catalogsInReach, findTable, likelyPublishers } from '../objects';
import { findOption, OPTION_LISTS, type OptionList, REQUIRED } from '../option-lists';
import type { Completion } from '../results';
import type { CompletionPlace } from '../syntax';
import { fittingPublications, fittingSchemas, fittingTables } from './members';

/** A completion that has no place in the text yet. Its label is its text unless it says otherwise. */
export type Suggestion = Pick<Completion, 'label' | 'kind'> & Partial<Omit<Completion, 'span'>>;

/** The names and values that fit a place, best first. `isInString` means that quotes are already typed. */
export function suggestionsFor(place: CompletionPlace, cursor: Cursor, isInString: boolean): Suggestion[] {
  const { catalog, version } = cursor;
  if (place.kind === 'value') return values(place.list, place.option, cursor, isInString);
  if (place.kind === 'option')
    return isInString && place.list !== 'pgoutput' ? [] : options(place, version, isInString);
  if (!catalog || isInString) return [];
  const table = 'table' in place ? findTable(place.table, cursor) : undefined;
  switch (place.kind) {
    case 'table':
      return tables(place, cursor);
    case 'schema':
      return catalog.schemas
        .values()
        .map(({ name }) => name)
        .filter(fittingSchemas(place.change, cursor))
        .map((name) => ({ label: quoteName(name), kind: 'schema' }));
    case 'publication': {
      const fits = fittingPublications(place.change, cursor);
      const catalogs = place.of === 'node' ? [catalog] : likelyPublishers(cursor);
      return publications(catalogs, (name) => fits(name) && !place.given.includes(name));
    }
    case 'subscription':
      return catalog.subscriptions.values().map(({ name }) => ({ label: quoteName(name), kind: 'subscription' }));
    case 'column-list': {
      const canList = ({ name, generated }: Column): boolean =>
        !place.given.includes(name) && (!generated || (generated.storage === 'stored' && version >= 18));
      return table ? columns(table, table.columns.filter(canList)) : [];
    }
    case 'filter':
      return table ? [...columns(table, table.columns), ...hashes(table)] : [];
    case 'identity-index':
      return (table?.indexes ?? [])
        .filter((index) => isKeyIndex(index) && !index.deferrable)
        .map(({ name }) => ({ label: quoteName(name), kind: 'index' }));
    default:
      return [];
  }
}

function tables({ schema, given, change }: CompletionPlace & { kind: 'table' }, cursor: Cursor): Suggestion[] {
  const taken = new Set(given.map((name) => findTable(name, cursor)));
  const names = catalogsInReach(cursor)
    .flatMap((catalog) => catalog.tables())
    .filter((table) => isPublishable(table) && !taken.has(table) && table.schema.name === (schema ?? table.schema.name))
    .filter(fittingTables(change, cursor))
    .map((table) => (schema === undefined ? displayName(table) : quoteName(table.name)));
  return [...new Set(names)].map((label) => ({ label, kind: 'table' }));
}

function publications(catalogs: readonly Catalog[], isOffered: (name: string) => boolean): Suggestion[] {
  return catalogs.flatMap((catalog) =>
    catalog.publications
      .values()
      .filter(({ name }) => isOffered(name))
      .map(({ name }): Suggestion => ({ label: quoteName(name), kind: 'publication', detail: `on ${catalog.node}` })),
  );
}

/** Identity columns come first: they are all that a filter may read, and what a list must hold. */
function columns(table: Table, offered: readonly Column[]): Suggestion[] {
  const ranked = offered.map((column) => ({ column, isKey: isInIdentity(column, table) ?? false }));
  return ranked
    .sort((a, b) => Number(b.isKey) - Number(a.isKey))
    .map(({ column: { name, type }, isKey }) => ({
      label: quoteName(name),
      kind: 'column',
      detail: [type && typeSql(type), isKey && 'replica identity'].filter(Boolean).join(', '),
    }));
}

function hashes(table: Table): Suggestion[] {
  const names = table.columns
    .filter((column) => isInIdentity(column, table))
    .flatMap((column) => hashFunctionOf(column) ?? []);
  return [...new Set(names)].map((label) => ({ label, kind: 'function', detail: 'a signed 32-bit hash' }));
}

function options(
  { list, given }: CompletionPlace & { kind: 'option' },
  version: number,
  isInString: boolean,
): Suggestion[] {
  const specs: readonly OptionSpec[] = OPTION_LISTS[list];
  return specs
    .filter(({ name, since }) => since <= version && !given.includes(name))
    .map(({ name, defaultOn }) => {
      const card = optionCard(list, name, undefined, version);
      const value = defaultOn(version);
      return {
        label: name,
        kind: 'option',
        text: list === 'pgoutput' && !isInString ? `'${name}'` : name,
        detail: value === REQUIRED ? value : `default: ${value}`,
        documentation: card && render(card, version),
      };
    });
}

function values(list: OptionList, option: string, cursor: Cursor, isInString: boolean): Suggestion[] {
  const { catalog, version } = cursor;
  const spec = findOption(list, option);
  if (!spec || spec.since > version) return [];
  const needsQuotes = !isInString && (list === 'pgoutput' || spec.type === 'actions');
  const offer = (label: string): Suggestion => ({ label, kind: 'value', text: needsQuotes ? `'${label}'` : label });
  if (option === 'publication_names') {
    return publications(catalog ? [catalog] : [], () => true).map(({ label }) => ({
      ...offer(label.replaceAll("'", "''")),
      kind: 'publication',
    }));
  }
  if (spec.type === 'actions' && !isInString) {
    return ['insert, update, delete', 'insert, update, delete, truncate', 'insert'].map(offer);
  }
  if (spec.type === 'slot' || spec.type === 'lsn') return isInString ? [] : [offer('NONE')];
  const own = Object.entries(spec.values ?? {}).flatMap(([value, since]) => (since <= version ? value : []));
  if (spec.type === 'boolean')
    return [...(own.length > 0 || option === 'streaming' ? ['on', 'off'] : ['true', 'false']), ...own].map(offer);
  // synchronous_commit also takes every other way to write on and off.
  const plain = own.includes('on') ? own.filter((value) => !/^(?:true|false|yes|no|\d)$/.test(value)) : own;
  // A reserved word is a value only in quotes.
  return plain.map((value) => (value === 'any' && !isInString ? { ...offer(value), text: "'any'" } : offer(value)));
}
