import { displayName, sqlName } from '../../../catalog/catalog';
import type { Listing, Publication } from '../../../catalog/model';
import { sameFilter } from '../../../replication/filters/compare';
import { columnList } from '../../../rules/fixes/table-change';
import { hasPlaceholder } from '../../../sql/placeholders';
import { quoteName } from '../../../sql/quote';
import { type Span, textOf } from '../../../sql/source';
import { counterpart, type Deployed, type Described, type Difference, sameNames } from './difference';
import { type Step, tolerating } from './migration';
import { prerequisites, schemaPrerequisite } from './prerequisites';

const NO_SUCH_TABLE = ['undefined_table', 'invalid_schema_name'];

/** The tables, schemas, filters and column lists of a publication that both sides have. */
export function* memberDrift(
  publication: Publication,
  actual: Publication,
  described: Described,
  server: Deployed,
): Iterable<Difference> {
  const name = quoteName(actual.name);
  const about = { described, object: `publication ${name}` };
  const onlyInFiles = (member: string): string =>
    `The migrations put ${member} in publication ${name}, but it is not there on ${server.name}.`;
  const onlyOnServer = (member: string): string =>
    `Publication ${name} has ${member} on ${server.name}, but no migration puts it there.`;
  const isWhole = showsAllMembers(publication, described);

  for (const listing of publication.listings.values()) {
    if (hasPlaceholder(sqlName(listing.table))) continue;
    const table = counterpart(listing.table, server.catalog);
    const deployed = table?.listings.get(actual);
    const inFiles = listing.site.span;
    if (!deployed) {
      const message = onlyInFiles(`table ${displayName(listing.table)}`);
      yield { ...about, message, inFiles, onServer: actual.named.span, steps: [removeTable(listing)] };
      continue;
    }
    for (const { part, span, text } of changedParts(listing, deployed, server)) {
      yield {
        ...about,
        message: `In publication ${name}, ${displayName(listing.table)} has ${text(deployed) ?? `no ${part}`} on ${server.name}, but ${text(listing) ?? `no ${part}`} in the migrations.`,
        inFiles: span(listing) ?? inFiles,
        onServer: span(deployed) ?? deployed.site.span,
        steps: [removeTable(listing), ...addTable(deployed, described)],
      };
    }
  }
  for (const deployed of isWhole ? actual.listings.values() : []) {
    if (counterpart(deployed.table, described.catalog)?.listings.get(publication)) continue;
    if (cameWithParent(deployed, publication, described)) continue;
    const message = onlyOnServer(`table ${displayName(deployed.table)}`);
    yield {
      ...about,
      message,
      inFiles: undefined,
      onServer: deployed.site.span,
      steps: addTable(deployed, described),
    };
  }

  const actualSchemas = new Set(actual.schemas.values().map(({ schema }) => schema.name));
  const schemas = new Set(publication.schemas.values().map(({ schema }) => schema.name));
  for (const { schema, site } of publication.schemas.values()) {
    if (actualSchemas.has(schema.name) || hasPlaceholder(schema.name)) continue;
    const drop = `ALTER PUBLICATION ${name} DROP TABLES IN SCHEMA ${quoteName(schema.name)};`;
    const steps: Step[] = [{ phase: 'remove', sql: tolerating(drop, 'undefined_object', 'invalid_schema_name') }];
    yield {
      ...about,
      message: onlyInFiles(`schema ${quoteName(schema.name)}`),
      inFiles: site.span,
      onServer: actual.named.span,
      steps,
    };
  }
  for (const { schema, site } of isWhole ? actual.schemas.values() : []) {
    if (schemas.has(schema.name)) continue;
    const steps = addSchema(actual, schema.name, described);
    yield {
      ...about,
      message: onlyOnServer(`schema ${quoteName(schema.name)}`),
      inFiles: undefined,
      onServer: site.span,
      steps,
    };
  }
}

/** A publication that a platform made starts empty. After a loop or a placeholder, any table may be the migrations' own. */
function showsAllMembers({ created, membersKnown, listings, schemas }: Publication, { catalog }: Described): boolean {
  const names = [
    ...listings.values().map(({ table }) => sqlName(table)),
    ...schemas.values().map(({ schema }) => schema.name),
  ];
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

function addTable(deployed: Listing, { catalog }: Described): Step[] {
  const { publication, table, filter, columns = [], item } = deployed;
  const name = quoteName(publication.name);
  const list = columns.length > 0 ? ` ${columnsOf(deployed)}` : '';
  const add = `ALTER PUBLICATION ${name} ADD TABLE ONLY ${sqlName(table)}${list}${item.filter ? ` ${textOf(item.filter.span)}` : ''};`;
  const steps = prerequisites(table, [...columns, ...(filter?.columns.values() ?? [])], catalog);
  if (table.isPartitioned && (filter ?? list) && catalog.publications.get(publication.name)?.viaRoot.value === false) {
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
