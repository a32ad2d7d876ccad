import { groupBy } from '../../../base/collections';
import { quoteName } from '../../../postgres/quote';
import { defineBodies, defineForeignKey, defineTrigger } from './apply-objects';
import { type Definition, inDependencyOrder } from './dependencies';
import { definePublications } from './publications';
import { isTable, type PulledSchema, type Relation } from './schema';
import { defineTable, dropBorrowedNotNulls, FOREIGN_SERVER, joinParents } from './tables';
import { tidy } from './tidy';

/** SQL that makes the schema in an empty database. Equal schemas give equal text. */
export function schemaScript(schema: PulledSchema): string {
  const relations = [...schema.relations.values()];
  const tables = relations.filter(isTable);
  const tableKeys = new Set(tables.map(({ key }) => key));
  // A domain takes no new check once a table has an array of it, so no table is made sooner than it must be.
  const supports = groupBy(defineSupports(schema), ({ key }) =>
    [...schema.dependencies.closure([key])].some((need) => tableKeys.has(need)) ? 'late' : 'early',
  );
  const definitions = inDependencyOrder([
    ...(supports.get('early') ?? []),
    ...relations.filter(({ kind }) => kind === 'S').flatMap((sequence) => defineStandIn(sequence, schema)),
    ...tables.flatMap((table) => defineTable(table, schema)),
    ...relations.filter(({ kind }) => kind === 'v' || kind === 'm').flatMap((view) => defineStandIn(view, schema)),
    ...(supports.get('late') ?? []),
  ]);
  const byTable = <Row extends { readonly relation: number }>(rows: readonly Row[]): Row[] => {
    const groups = groupBy(rows, ({ relation }) => relation);
    return tables.flatMap(({ oid }) => groups.get(oid) ?? []);
  };
  const paragraphs = [
    defineSchemas(schema).join('\n'),
    tables.some(({ kind }) => kind === 'f')
      ? `CREATE FOREIGN DATA WRAPPER ${FOREIGN_SERVER};\nCREATE SERVER ${FOREIGN_SERVER} FOREIGN DATA WRAPPER ${FOREIGN_SERVER};`
      : '',
    definitions
      .map(({ sql, paragraph }, at) => (at > 0 && definitions[at - 1]?.paragraph !== paragraph ? `\n${sql}` : sql))
      .join('\n'),
    tables
      .filter(({ key }) => !schema.comesWithExtension(key))
      .flatMap((table) => joinParents(table, schema))
      .join('\n'),
    tables.flatMap((table) => dropBorrowedNotNulls(table, schema)).join('\n'),
    byTable(schema.rows.foreignKeys)
      .flatMap((key) => defineForeignKey(key, schema))
      .join('\n'),
    byTable(schema.rows.triggers)
      .flatMap((trigger) => defineTrigger(trigger, schema))
      .join('\n'),
    defineBodies(schema).join('\n'),
    ...definePublications(schema),
  ];
  return paragraphs.flatMap((paragraph) => (paragraph ? `${paragraph}\n` : [])).join('\n');
}

function defineSchemas(schema: PulledSchema): string[] {
  return schema.rows.schemas
    .filter(({ oid, name }) => name !== 'public' && !schema.comesWithExtension(`pg_namespace:${oid}`))
    .map(({ name }) => `CREATE SCHEMA ${quoteName(name)};`);
}

function defineSupports({ rows, needed, dependencies }: PulledSchema): Definition[] {
  return rows.supports
    .filter(({ key }) => needed.has(key))
    .map(({ key, rank, definitionSql }) => ({
      key,
      sql: tidy(definitionSql),
      needs: dependencies.needsOf(key),
      paragraph: String(rank),
    }));
}

/** An empty sequence or view. Only its name matters: a default may use it, and no subscription can write to it. */
function defineStandIn({ key, kind, sqlName }: Relation, schema: PulledSchema): Definition[] {
  const { dependencies, needed } = schema;
  const isExtensions = dependencies.extensionOf(key) !== undefined;
  if (dependencies.isPart(key) || schema.comesWithExtension(key) || (isExtensions && !needed.has(key))) return [];
  const sql =
    kind === 'S'
      ? `CREATE SEQUENCE ${sqlName};`
      : `CREATE ${kind === 'm' ? 'MATERIALIZED ' : ''}VIEW ${sqlName} AS SELECT;`;
  return [{ key, sql, needs: [], paragraph: kind === 'S' ? 'sequences' : 'views' }];
}
