import { columnList, displayName, sqlName } from '../../../catalog/catalog';
import type { Listing, Publication } from '../../../catalog/model';
import { sameFilter } from '../../../replication/filters/compare';
import { hasPlaceholder } from '../../../sql/placeholders';
import { quoteName } from '../../../sql/quote';
import { type Span, textOf } from '../../../sql/source';
import {
  aboutPublication,
  type Comparison,
  counterpart,
  type Deployed,
  type Described,
  type Difference,
  sameNames,
} from './difference';
import { type Step, tolerating } from './migration';
import { prerequisites, schemaPrerequisite } from './prerequisites';

const NO_SUCH_TABLE = ['undefined_table', 'invalid_schema_name'];

/** Compares the tables, schemas, filters and column lists of a publication. */
export function* memberDrift(comparison: Comparison): Iterable<Difference> {
  const isWhole = showsAllMembers(comparison.publication, comparison.described);
  yield* changedTables(comparison);
  if (isWhole) yield* addedTables(comparison);
  yield* removedSchemas(comparison);
  if (isWhole) yield* addedSchemas(comparison);
}

function* changedTables(comparison: Comparison): Iterable<Difference> {
  const { publication, actual, described, server } = comparison;
  for (const listing of publication.listings.values()) {
    if (hasPlaceholder(sqlName(listing.table))) continue;
    const table = displayName(listing.table);
    const deployed = counterpart(listing.table, server.catalog)?.listings.get(actual);
    if (!deployed) {
      yield onlyInFiles(comparison, `table ${table}`, listing.site.span, [removeTable(listing)]);
      continue;
    }
    for (const { part, span, text } of changedParts(listing, deployed, server)) {
      yield {
        ...aboutPublication(actual, described),
        message: `In publication ${quoteName(actual.name)}, ${table} has ${text(deployed) ?? `no ${part}`} on ${server.name}, but ${text(listing) ?? `no ${part}`} in the migrations.`,
        inFiles: span(listing) ?? listing.site.span,
        onServer: span(deployed) ?? deployed.site.span,
        steps: [removeTable(listing), ...addTable(deployed, described)],
      };
    }
  }
}

function* addedTables(comparison: Comparison): Iterable<Difference> {
  const { publication, actual, described } = comparison;
  for (const deployed of actual.listings.values()) {
    const { table, site } = deployed;
    if (counterpart(table, described.catalog)?.listings.get(publication)) continue;
    if (cameWithParent(deployed, publication, described)) continue;
    yield onlyOnServer(comparison, `table ${displayName(table)}`, site.span, addTable(deployed, described));
  }
}

function* removedSchemas(comparison: Comparison): Iterable<Difference> {
  const { publication, actual } = comparison;
  const deployed = schemaNames(actual);
  for (const { schema, site } of publication.schemas.values()) {
    if (deployed.has(schema.name) || hasPlaceholder(schema.name)) continue;
    yield onlyInFiles(comparison, `schema ${quoteName(schema.name)}`, site.span, [removeSchema(actual, schema.name)]);
  }
}

function* addedSchemas(comparison: Comparison): Iterable<Difference> {
  const { publication, actual, described } = comparison;
  const inFiles = schemaNames(publication);
  for (const { schema, site } of actual.schemas.values()) {
    if (inFiles.has(schema.name)) continue;
    const steps = addSchema(actual, schema.name, described);
    yield onlyOnServer(comparison, `schema ${quoteName(schema.name)}`, site.span, steps);
  }
}

function onlyInFiles({ actual, described, server }: Comparison, member: string, at: Span, steps: Step[]): Difference {
  const message = `The migrations put ${member} in publication ${quoteName(actual.name)}, but it is not there on ${server.name}.`;
  return { ...aboutPublication(actual, described), message, inFiles: at, onServer: actual.named.span, steps };
}

function onlyOnServer({ actual, described, server }: Comparison, member: string, at: Span, steps: Step[]): Difference {
  const message = `Publication ${quoteName(actual.name)} has ${member} on ${server.name}, but no migration puts it there.`;
  return { ...aboutPublication(actual, described), message, onServer: at, steps };
}

function schemaNames({ schemas }: Publication): Set<string> {
  return new Set(schemas.values().map(({ schema }) => schema.name));
}

/** A publication that a platform made starts empty. After a loop or a placeholder, any table may be the migrations' own. */
function showsAllMembers(publication: Publication, { catalog }: Described): boolean {
  const { created, membersKnown, listings } = publication;
  const names = [...listings.values().map(({ table }) => sqlName(table)), ...schemaNames(publication)];
  return (membersKnown || (!created && !catalog.unfollowed)) && !names.some(hasPlaceholder);
}

/** Naming a table names its inheritance children, which the files need not show. */
function cameWithParent({ table }: Listing, publication: Publication, described: Described): boolean {
  if (counterpart(table, described.catalog)?.created) return false;
  const ancestors = new Set(table.parents);
  for (const ancestor of ancestors) for (const parent of ancestor.parents) ancestors.add(parent);
  return [...ancestors].some(
    (ancestor) => counterpart(ancestor, described.catalog)?.listings.get(publication)?.item.only === false,
  );
}

interface Part {
  readonly part: string;
  readonly span: (listing: Listing) => Span | undefined;
  readonly text: (listing: Listing) => string | undefined;
}

const FILTER: Part = {
  part: 'row filter',
  span: ({ filter }) => filter?.expression.span,
  text: ({ filter }) => filter && `the filter ${textOf(filter.expression.span).replace(/\s+/g, ' ')}`,
};

const COLUMN_LIST: Part = {
  part: 'column list',
  span: ({ item }) => item.columns?.span,
  text: (listing) => listing.columns && `the columns ${columnsOf(listing)}`,
};

function changedParts(listing: Listing, deployed: Listing, server: Deployed): Part[] {
  const filtersDiffer =
    listing.filter && deployed.filter
      ? sameFilter(listing.filter, deployed.filter, deployed.table, server.catalog) === false
      : listing.filter !== deployed.filter;
  const listsDiffer = !sameNames(listing.columns ?? [], deployed.columns ?? []);
  return [...(filtersDiffer ? [FILTER] : []), ...(listsDiffer ? [COLUMN_LIST] : [])];
}

function columnsOf({ columns = [] }: Listing): string {
  return `(${columnList(columns)})`;
}

export function addMembers(actual: Publication, described: Described): Step[] {
  return [
    ...actual.schemas.values().flatMap(({ schema }) => addSchema(actual, schema.name, described)),
    ...actual.listings.values().flatMap((listing) => addTable(listing, described)),
  ];
}

function addSchema({ name }: Publication, schema: string, { catalog }: Described): Step[] {
  const add = `ALTER PUBLICATION ${quoteName(name)} ADD TABLES IN SCHEMA ${quoteName(schema)};`;
  return [...schemaPrerequisite(schema, catalog), { phase: 'add', sql: tolerating(add, 'duplicate_object') }];
}

function removeSchema({ name }: Publication, schema: string): Step {
  const drop = `ALTER PUBLICATION ${quoteName(name)} DROP TABLES IN SCHEMA ${quoteName(schema)};`;
  return { phase: 'remove', sql: tolerating(drop, 'undefined_object', 'invalid_schema_name') };
}

function addTable(deployed: Listing, { catalog }: Described): Step[] {
  const { publication, table, filter, columns = [], item } = deployed;
  const name = quoteName(publication.name);
  const list = columns.length > 0 ? ` ${columnsOf(deployed)}` : '';
  const add = `ALTER PUBLICATION ${name} ADD TABLE ONLY ${sqlName(table)}${list}${item.filter ? ` ${textOf(item.filter.span)}` : ''};`;
  const steps = prerequisites(table, [...columns, ...(filter?.columns.values() ?? [])], catalog);
  const isNarrowed = filter !== undefined || columns.length > 0;
  if (table.isPartitioned && isNarrowed && catalog.publications.get(publication.name)?.viaRoot.value === false) {
    steps.push({ phase: 'options', sql: `ALTER PUBLICATION ${name} SET (publish_via_partition_root = true);` });
  }
  // A database that is built from the migrations alone has no table that they do not create.
  const isCreated =
    counterpart(table, catalog)?.created !== undefined || catalog.lacksTable(table.schema.name, table.name);
  return [...steps, { phase: 'add', sql: tolerating(add, 'duplicate_object', ...(isCreated ? [] : NO_SUCH_TABLE)) }];
}

function removeTable(listing: Listing): Step {
  const drop = `ALTER PUBLICATION ${quoteName(listing.publication.name)} DROP TABLE ONLY ${sqlName(listing.table)};`;
  return { phase: 'remove', sql: tolerating(drop, 'undefined_object', ...NO_SUCH_TABLE) };
}
