import { type Catalog, sqlName } from '../../catalog/model/catalog';
import type { Publication, PublicationTable } from '../../catalog/model/objects';
import { hasPlaceholder } from '../../sql/placeholders';
import { sameFilter } from '../filters/compare';
import { counterpart, type DatabaseInFiles, type Difference, sameNames } from './difference';

/** A publication that both the files and the server have. */
interface Comparison {
  readonly expected: Publication;
  readonly actual: Publication;
  readonly described: DatabaseInFiles;
  readonly server: Catalog;
}

/** Compares the tables, schemas, filters and column lists of a publication. */
export function* compareMembers(comparison: Comparison): Iterable<Difference> {
  const isWhole = showsAllMembers(comparison.expected, comparison.described);
  yield* changedTables(comparison);
  if (isWhole) yield* extraTables(comparison);
  yield* missingSchemas(comparison);
  if (isWhole) yield* extraSchemas(comparison);
}

function* changedTables({ described, server, ...publications }: Comparison): Iterable<Difference> {
  for (const expected of publications.expected.publicationTables.values()) {
    if (hasPlaceholder(sqlName(expected.table))) continue;
    const actual = counterpart(expected.table, server)?.publicationTables.get(publications.actual);
    if (!actual) {
      yield { kind: 'table-missing', described, expected, actual: publications.actual };
      continue;
    }
    const filtersDiffer =
      expected.filter && actual.filter
        ? sameFilter(expected.filter, actual.filter, actual.table, server) === false
        : expected.filter !== actual.filter;
    if (filtersDiffer) yield { kind: 'row-filter', described, expected, actual };
    if (!sameNames(expected.columns ?? [], actual.columns ?? []))
      yield { kind: 'column-list', described, expected, actual };
  }
}

function* extraTables({ expected, actual, described }: Comparison): Iterable<Difference> {
  for (const member of actual.publicationTables.values()) {
    if (counterpart(member.table, described.catalog)?.publicationTables.get(expected)) continue;
    if (!cameWithParent(member, expected, described)) yield { kind: 'table-extra', described, actual: member };
  }
}

function* missingSchemas({ expected, actual, described }: Comparison): Iterable<Difference> {
  const onServer = schemaNames(actual);
  for (const { schema, site } of expected.schemas.values()) {
    if (onServer.has(schema.name) || hasPlaceholder(schema.name)) continue;
    yield { kind: 'schema-missing', described, schema: schema.name, site, actual };
  }
}

function* extraSchemas({ expected, actual, described }: Comparison): Iterable<Difference> {
  const inFiles = schemaNames(expected);
  for (const { schema, site } of actual.schemas.values()) {
    if (!inFiles.has(schema.name)) yield { kind: 'schema-extra', described, schema: schema.name, site, actual };
  }
}

function schemaNames({ schemas }: Publication): Set<string> {
  return new Set(schemas.values().map(({ schema }) => schema.name));
}

/** A publication that a platform made starts empty. After a loop or a placeholder, any table may be the migrations' own. */
export function showsAllMembers(publication: Publication, { catalog }: DatabaseInFiles): boolean {
  const { created, membersKnown, publicationTables } = publication;
  const names = [...publicationTables.values().map(({ table }) => sqlName(table)), ...schemaNames(publication)];
  return (membersKnown || (!created && !catalog.unfollowed)) && !names.some(hasPlaceholder);
}

/** Naming a table names its inheritance children, which the files need not show. */
function cameWithParent({ table }: PublicationTable, publication: Publication, described: DatabaseInFiles): boolean {
  if (counterpart(table, described.catalog)?.created) return false;
  const ancestors = new Set(table.parents);
  for (const ancestor of ancestors) for (const parent of ancestor.parents) ancestors.add(parent);
  return [...ancestors].some(
    (ancestor) => counterpart(ancestor, described.catalog)?.publicationTables.get(publication)?.item.only === false,
  );
}
