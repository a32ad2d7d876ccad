import type { Span } from '../../base/source';
import { didYouMean } from '../../base/spelling';
import type { PublicationCommand, SchemaItem, TableItem } from '../../sql/command';
import { shapeOf } from '../../sql/expression';
import { hasPlaceholder } from '../../sql/placeholders';
import { checkRowFilter } from '../expressions/check-filter';
import { type RefusalDetails, Refused } from '../model/notes';
import type { Column, Publication, Schema, StoredExpression, Table } from '../model/objects';
import { familyOf, SYSTEM_COLUMNS } from '../model/tables';
import { addOption } from './add-option';
import { store, useColumn } from './column-references';
import { list, unlist } from './publication-tables';
import { tooNew } from './read-options';
import { type Scope, TEMPORARY_SCHEMA } from './scope';

interface TableToAdd {
  item: TableItem;
  table: Table;
  filter: StoredExpression | undefined;
}

function refuse(condition: string, span: Span, error: string, details: RefusalDetails): never {
  throw new Refused('publication', condition, span, error, details);
}

/** The FOR, ADD, SET or DROP clause, with the server's checks in the server's order. */
export function changeMembers(scope: Scope, publication: Publication, command: PublicationCommand): void {
  const { verb, items } = command;
  const schemas = new Map<Schema, SchemaItem>();
  for (const item of items) if (item.kind === 'schema') schemas.set(openSchema(scope, item), item);
  if (publication.allTables && items[0]) {
    refuse(
      'object_not_in_prerequisite_state',
      items[0].span,
      `publication "${publication.name}" is defined as FOR ALL TABLES`,
      {
        related: [{ span: publication.allTables.span, message: 'It has every table already.' }],
        advice:
          verb === 'add'
            ? 'New tables join it by themselves; its subscriptions only need a refresh.'
            : 'To publish only some tables, make a publication that lists them.',
      },
    );
  }
  const members = openTables(
    scope,
    items.filter((item) => item.kind === 'table'),
  );
  if (verb === 'drop') return dropMembers(scope, publication, members, schemas);

  for (const member of members) checkFilter(scope, publication, command, member);
  const hasSchemas = schemas.size > 0 || (verb === 'add' && publication.schemas.values().length > 0);
  for (const member of members) checkListAllowed(scope, publication, command, member, hasSchemas);
  const since = members.map(({ table }) => publication.publicationTables.get(table)?.since);
  if (verb === 'set') {
    if (scope.catalog.version >= 18) checkListsFirst(scope, publication, members);
    for (const publicationTable of publication.publicationTables.values()) unlist(scope, publicationTable);
    for (const { schema } of publication.schemas.values())
      if (!schemas.has(schema)) scope.journal.put(publication.schemas, schema, undefined);
    scope.journal.set(publication, 'membersKnown', true);
  }
  for (const [at, member] of members.entries()) {
    const { item, table, filter } = member;
    refuseDuplicate(scope, publication, member);
    refuseUnpublishable(scope, member);
    const site = scope.site(item.table.span);
    const columns = readColumnList(scope, member);
    list(scope, { publication, table, item, site, since: since[at] ?? site, filter, columns });
  }
  for (const [schema, item] of schemas) addSchema(scope, publication, schema, item, verb === 'set');
}

/** From 18, SET checks the column list of each new member that it passes while it looks for a former one. */
function checkListsFirst(scope: Scope, publication: Publication, members: readonly TableToAdd[]): void {
  const unmatched = new Set(publication.publicationTables.values());
  for (const member of members) {
    if (unmatched.size === 0) return;
    const columns = readColumnList(scope, member) ?? [];
    const former = publication.publicationTables.get(member.table);
    const formerColumns = former?.columns ?? [];
    const isSameList = formerColumns.length === columns.length && columns.every((each) => formerColumns.includes(each));
    if (former && isSameList && shapeOf(former.filter?.expression) === shapeOf(member.filter?.expression))
      unmatched.delete(former);
  }
}

function openSchema(scope: Scope, item: SchemaItem): Schema {
  const { schema: name, span } = item;
  if (name === 'pg_catalog' || name === 'pg_toast' || name === TEMPORARY_SCHEMA) {
    refuse('invalid_parameter_value', span, `cannot add schema "${name}" to publication`, {
      advice: 'System and temporary schemas cannot be published.',
    });
  }
  if (name !== undefined) refuseAbsentSchema(scope, name, span);
  else if (scope.session.searchPath.every((candidate) => scope.catalog.schemas.wasRemoved(candidate))) {
    refuse('invalid_schema_name', span, 'no schema has been selected for CURRENT_SCHEMA', {
      advice: 'No schema on the search path exists here. Name the schema.',
    });
  }
  return scope.homeOf(item);
}

function refuseAbsentSchema({ catalog }: Scope, name: string, span: Span): void {
  const isBuiltIn = name === 'public' || name === TEMPORARY_SCHEMA;
  if (isBuiltIn || catalog.schemas.get(name) || !catalog.lacksTable(name, '')) return;
  refuse('invalid_schema_name', span, `schema "${name}" does not exist`, {
    advice: 'Create it first, or use its present name.',
  });
}

/** As in OpenTableList: a table brings the inheritance children that it has now. */
function openTables(scope: Scope, items: readonly TableItem[]): TableToAdd[] {
  const members = new Map<Table, TableToAdd>();
  for (const item of items) {
    const named = openTable(scope, item);
    // Where a child clashes, the server's error names the table that it opened last.
    let opened = named;
    for (const table of familyOf(named, item.only || named.isPartitioned || members.has(named))) {
      const earlier = members.get(table)?.item;
      if (earlier) refuseSecondMention(earlier, item, opened);
      else
        members.set((opened = table), {
          item,
          table,
          filter: item.filter && store(scope, table, item.filter.expression),
        });
    }
  }
  return [...members.values()];
}

function openTable(scope: Scope, item: TableItem): Table {
  const table = scope.useTable(item.table);
  if (table) return table;
  const { schema, name, span } = item.table;
  if (schema !== undefined) refuseAbsentSchema(scope, schema, span);
  const written = schema === undefined ? name : `${schema}.${name}`;
  refuse('undefined_table', span, `relation "${written}" does not exist`, adviseOnAbsence(scope, item));
}

function refuseSecondMention(first: TableItem, second: TableItem, { name }: Table): void {
  const hasFilter = first.filter ?? second.filter;
  if (!hasFilter && !first.columns && !second.columns) return;
  const error = `conflicting or redundant ${hasFilter ? 'WHERE clauses' : 'column lists'} for table "${name}"`;
  refuse('duplicate_object', second.span, error, {
    related: [{ span: first.span, message: 'The table is first named here, itself or through its parent.' }],
    advice: 'Name the table once. Two filters can be joined with OR.',
  });
}

function adviseOnAbsence(scope: Scope, { table: { name } }: TableItem): RefusalDetails {
  const move = scope.catalog.events.findLast(
    (event) => event.kind === 'table-renamed' && event.name === name && !event.table.isDropped,
  );
  if (move?.kind !== 'table-renamed')
    return {
      advice: `Create it first.${didYouMean(
        name,
        scope.catalog.tables().map((table) => table.name),
      )}`,
    };
  return {
    related: [{ span: move.site.span, message: 'It is renamed or moved here.' }],
    advice: `It is now ${move.table.schema.name}.${move.table.name}.`,
  };
}

/** The options of a publication made elsewhere are not known. */
function lacksViaRoot({ created, viaRoot }: Publication, table: Table): boolean {
  return table.isPartitioned && !viaRoot.value && (created ?? viaRoot.source) !== undefined;
}

function adviseViaRoot(
  { execution }: Scope,
  { viaRoot }: Publication,
  { verb, options }: PublicationCommand,
): RefusalDetails {
  return {
    advice: 'A partitioned table takes one only when publish_via_partition_root is true.',
    fixes:
      verb === 'create' && !viaRoot.source
        ? [addOption(execution.statement, options, 'publish_via_partition_root = true', 'unsafe')]
        : [],
  };
}

function checkFilter(
  scope: Scope,
  publication: Publication,
  command: PublicationCommand,
  { item, table, filter }: TableToAdd,
): void {
  if (item.filter && lacksViaRoot(publication, table)) {
    const error = `cannot use publication WHERE clause for relation "${table.name}"`;
    refuse('invalid_parameter_value', item.filter.span, error, adviseViaRoot(scope, publication, command));
  }
  if (filter) checkRowFilter(filter, table, scope.catalog);
}

function checkListAllowed(
  scope: Scope,
  publication: Publication,
  command: PublicationCommand,
  { item, table }: TableToAdd,
  hasSchemas: boolean,
): void {
  if (!item.columns || !(hasSchemas || lacksViaRoot(publication, table))) return;
  const error = `cannot use column list for relation "${table.schema.name}.${table.name}" in publication "${publication.name}"`;
  const advice = 'A publication that has any schema takes no column list. Put this table in a publication of its own.';
  refuse(
    'invalid_parameter_value',
    item.columns.span,
    error,
    hasSchemas ? { advice } : adviseViaRoot(scope, publication, command),
  );
}

/** What the relation is, if that keeps it from being published, and the error of 14. */
function unfitnessOf({ kind, name, schema, persistence }: Table): [what: string, errorOn14: string] | undefined {
  if (kind !== 'table') return [`a ${kind}`, `"${name}" is not a table`];
  if (schema.name === 'pg_catalog') return ['a system table', `"${name}" is a system table`];
  if (persistence === 'permanent') return undefined;
  return [
    persistence === 'unlogged' ? 'an unlogged table' : 'a temporary table',
    `table "${name}" cannot be replicated`,
  ];
}

function refuseUnpublishable({ catalog }: Scope, { item, table }: TableToAdd): void {
  const unfitness = unfitnessOf(table);
  if (!unfitness) return;
  const [what, errorOn14] = unfitness;
  const error = catalog.version === 14 ? errorOn14 : `cannot add relation "${table.name}" to publication`;
  refuse('invalid_parameter_value', item.table.span, error, {
    related: table.placed && [{ span: table.placed.span, message: `This makes it ${what}.` }],
    advice: `It is ${what}, and only ordinary, logged tables can be published.`,
  });
}

function readColumnList(scope: Scope, { item, table }: TableToAdd): Column[] | undefined {
  if (!item.columns || item.columns.names.some(({ name }) => hasPlaceholder(name))) return undefined;
  const columns = new Set<Column>();
  for (const written of item.columns.names) {
    const { name, span } = written;
    const refuseColumn = (error: string, advice = 'Take it out of the list.'): never =>
      refuse('invalid_column_reference', span, error, { advice });
    if (SYSTEM_COLUMNS.has(name)) refuseColumn(`cannot use system column "${name}" in publication column list`);
    const column =
      useColumn(scope, table, name) ??
      refuse('undefined_column', span, `column "${name}" of relation "${table.name}" does not exist`, {
        advice: `List only columns that the table has by now.${didYouMean(
          name,
          table.columns.map((own) => own.name),
        )}`,
      });
    scope.refer(written, { kind: 'column', object: column, table });
    if (column.generated && scope.catalog.version < 18) {
      throw tooNew(
        span,
        `cannot use generated column "${name}" in publication column list`,
        'A generated column in a list',
        18,
        scope,
      );
    }
    if (column.generated?.storage === 'virtual')
      refuseColumn(
        `cannot use virtual generated column "${name}" in publication column list`,
        'Take it out of the list, or make it STORED.',
      );
    if (columns.has(column))
      refuse('duplicate_object', span, `duplicate column "${name}" in publication column list`, {
        advice: 'Name it once.',
      });
    columns.add(column);
  }
  return [...columns];
}

function refuseDuplicate(scope: Scope, publication: Publication, { table, item }: TableToAdd): void {
  const earlier = publication.publicationTables.get(table);
  if (!earlier || !scope.stillHolds(earlier.site, { table, stream: publication })) return;
  refuse(
    'duplicate_object',
    item.table.span,
    `relation "${table.name}" is already member of publication "${publication.name}"`,
    {
      related: [{ span: earlier.site.span, message: 'It is added here.' }],
      advice:
        (item.filter ?? item.columns ?? earlier.filter ?? earlier.columns)
          ? 'To change its filter or list, drop it from the publication and add it again in one transaction.'
          : 'Add it once.',
    },
  );
}

function addSchema(
  scope: Scope,
  publication: Publication,
  schema: Schema,
  { span }: SchemaItem,
  mayHaveIt: boolean,
): void {
  const listed = publication.publicationTables.values().find(({ columns }) => columns);
  if (listed) {
    refuse('invalid_parameter_value', span, `cannot add schema to publication "${publication.name}"`, {
      related: [{ span: listed.item.span, message: 'This table has a column list.' }],
      advice: 'A publication with a column list takes no schema. Put the schema in a publication of its own.',
    });
  }
  const earlier = publication.schemas.get(schema)?.site;
  if (earlier && !mayHaveIt && scope.stillHolds(earlier, { stream: publication }) && publication.membersKnown) {
    refuse('duplicate_object', span, `schema "${schema.name}" is already member of publication "${publication.name}"`, {
      related: [{ span: earlier.span, message: 'It is added here.' }],
      advice: 'Add it once.',
    });
  }
  scope.journal.put(publication.schemas, schema, { schema, site: earlier ?? scope.site(span) });
  scope.journal.put(scope.catalog.broadPublications, publication, publication);
}

function dropMembers(
  scope: Scope,
  publication: Publication,
  members: readonly TableToAdd[],
  schemas: Map<Schema, SchemaItem>,
): void {
  const advice = 'Only what the publication names itself can be dropped, not what a schema or a parent brings in.';
  for (const { item, table } of members) {
    const cut = (span: Span): RefusalDetails => ({
      advice: 'Name the table alone.',
      fixes: [
        {
          title: 'Name the table alone, which stops publishing all of it',
          safety: 'unsafe',
          edits: [{ span: { ...span, start: item.table.span.end, end: item.span.end }, text: '' }],
        },
      ],
    });
    if (item.columns)
      refuse(
        'syntax_error',
        item.columns.span,
        'column list must not be specified in ALTER PUBLICATION ... DROP',
        cut(item.span),
      );
    const publicationTable = publication.publicationTables.get(table);
    // Only a publication's own list takes in a table that this file has just made.
    if (!publicationTable && (publication.membersKnown || (!scope.isConditional && scope.hasJustCreated(table))))
      refuse('undefined_object', item.table.span, `relation "${table.name}" is not part of the publication`, {
        advice,
      });
    if (item.filter)
      refuse(
        'syntax_error',
        item.filter.span,
        'cannot use a WHERE clause when removing a table from a publication',
        cut(item.span),
      );
    if (publicationTable) unlist(scope, publicationTable);
  }
  for (const [schema, { span }] of schemas) {
    if (!publication.schemas.get(schema) && publication.membersKnown) {
      refuse('undefined_object', span, `tables from schema "${schema.name}" are not part of the publication`, {
        advice,
      });
    }
    scope.journal.put(publication.schemas, schema, undefined);
  }
}
