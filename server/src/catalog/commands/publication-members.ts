import type { PublicationCommand, SchemaItem, TableItem } from '../../sql/command';
import { hasPlaceholder } from '../../sql/placeholders';
import type { Span } from '../../sql/source';
import { didYouMean } from '../../sql/spelling';
import { Refused, type RefusalDetails } from '../events';
import { checkRowFilter } from '../expressions/check-filter';
import type { Column, Listing, Publication, Schema, Table } from '../model';
import { type Scope, TEMPORARY_SCHEMA } from '../scope';
import { familyOf, store, SYSTEM_COLUMNS, useColumn } from '../tables';
import { list, unlist } from './listings';
import { addOption } from './repairs';
import { tooNew } from './read-options';

interface Member {
  item: TableItem;
  table: Table;
}

function refuse(condition: string, span: Span, error: string, details: RefusalDetails): never {
  throw new Refused('publication', condition, span, error, details);
}

/** The FOR, ADD, SET or DROP clause, with the server's checks in the server's order. */
export function changeMembers(scope: Scope, publication: Publication, command: PublicationCommand): void {
  const { verb, items } = command;
  const schemas = new Map(
    items.flatMap((item) => (item.kind === 'schema' ? [[openSchema(scope, item), item] as const] : [])),
  );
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

  const keepsSchemas = verb === 'add' && publication.schemas.values().length > 0;
  const listings = members.map((member) =>
    toListing(scope, publication, command, member, schemas.size > 0 || keepsSchemas),
  );
  if (verb === 'set') {
    for (const listing of publication.listings.values()) unlist(scope, listing);
    for (const { schema } of publication.schemas.values())
      if (!schemas.has(schema)) scope.journal.put(publication.schemas, schema, undefined);
    scope.journal.set(publication, 'membersKnown', true);
  }
  for (const listing of listings) {
    refuseDuplicate(scope, listing);
    list(scope, listing);
  }
  for (const [schema, item] of schemas) addSchema(scope, publication, schema, item, verb === 'set');
}

function openSchema(scope: Scope, item: SchemaItem): Schema {
  const { schema: name, span } = item;
  const { catalog } = scope;
  if (name === 'pg_catalog' || name === 'pg_toast' || name === TEMPORARY_SCHEMA) {
    refuse('invalid_parameter_value', span, `cannot add schema "${name}" to publication`, {
      advice: 'System and temporary schemas cannot be published.',
    });
  }
  if (name !== undefined && name !== 'public' && !catalog.schemas.get(name) && catalog.lacksTable(name, '')) {
    refuse('invalid_schema_name', span, `schema "${name}" does not exist`, {
      advice: 'Create it first, or use its present name.',
    });
  }
  return scope.homeOf(item);
}

/** As in OpenTableList: a table brings the inheritance children that it has now. */
function openTables(scope: Scope, items: readonly TableItem[]): Member[] {
  const members = new Map<Table, Member>();
  for (const item of items) {
    const { schema, name, span } = item.table;
    const named =
      scope.useTable(item.table) ??
      refuse(
        'undefined_table',
        span,
        `relation "${schema === undefined ? name : `${schema}.${name}`}" does not exist`,
        adviseOnAbsence(scope, item),
      );
    for (const table of familyOf(named, item.only || named.isPartitioned)) {
      const earlier = members.get(table)?.item;
      const clash =
        earlier &&
        ((earlier.filter ?? item.filter)
          ? 'WHERE clauses'
          : (earlier.columns ?? item.columns)
            ? 'column lists'
            : undefined);
      if (earlier && clash) {
        refuse('duplicate_object', item.span, `conflicting or redundant ${clash} for table "${table.name}"`, {
          related: [{ span: earlier.span, message: 'The table is first named here.' }],
          advice: 'Name the table once. Two filters can be joined with OR.',
        });
      }
      if (!earlier) members.set(table, { item, table });
    }
  }
  return [...members.values()];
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

function toListing(
  scope: Scope,
  publication: Publication,
  command: PublicationCommand,
  { item, table }: Member,
  hasSchemas: boolean,
): Listing {
  const relation = `relation "${table.schema.name}.${table.name}" in publication "${publication.name}"`;
  const lacksRoot =
    table.isPartitioned &&
    !publication.viaRoot.value &&
    (publication.created ?? publication.viaRoot.source) !== undefined;
  const viaRoot = (): RefusalDetails => ({
    advice: 'A partitioned table takes one only when publish_via_partition_root is true.',
    repairs:
      command.verb === 'create' && !publication.viaRoot.source
        ? [addOption(scope.step.statement, command.options, 'publish_via_partition_root = true', false)]
        : [],
  });
  if (item.filter && lacksRoot)
    refuse(
      'invalid_parameter_value',
      item.filter.span,
      `cannot use publication WHERE clause for relation "${table.name}"`,
      viaRoot(),
    );
  const filter = item.filter && store(scope, table, item.filter.expression);
  if (filter) checkRowFilter(filter, table, scope.catalog);
  if (item.columns && (hasSchemas || lacksRoot)) {
    const advice =
      'A publication that has any schema takes no column list. Put this table in a publication of its own.';
    refuse(
      'invalid_parameter_value',
      item.columns.span,
      `cannot use column list for ${relation}`,
      hasSchemas ? { advice } : viaRoot(),
    );
  }
  refuseUnpublishable(scope, { item, table });
  const site = scope.site(item.table.span);
  const since = publication.listings.get(table)?.since ?? site;
  return { publication, table, item, site, since, filter, columns: readColumnList(scope, { item, table }) };
}

function refuseUnpublishable({ catalog }: Scope, { item, table }: Member): void {
  const kind =
    table.kind !== 'table'
      ? table.kind
      : table.schema.name === 'pg_catalog'
        ? 'system table'
        : table.persistence !== 'permanent'
          ? `${table.persistence} table`
          : undefined;
  if (!kind) return;
  const on14 =
    table.kind !== 'table'
      ? `"${table.name}" is not a table`
      : kind === 'system table'
        ? `"${table.name}" is a system table`
        : `table "${table.name}" cannot be replicated`;
  refuse(
    'invalid_parameter_value',
    item.table.span,
    catalog.version === 14 ? on14 : `cannot add relation "${table.name}" to publication`,
    {
      related: table.placed && [
        { span: table.placed.span, message: `This makes it ${/^[aeiou]/.test(kind) ? 'an' : 'a'} ${kind}.` },
      ],
      advice: `Only ordinary, logged tables can be published, and no ${kind}.`,
    },
  );
}

function readColumnList(scope: Scope, { item, table }: Member): Column[] | undefined {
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
    if (columns.has(column)) refuseColumn(`duplicate column "${name}" in publication column list`);
    columns.add(column);
  }
  return [...columns];
}

function refuseDuplicate(scope: Scope, { publication, table, item }: Listing): void {
  const earlier = publication.listings.get(table);
  if (!earlier || !scope.stillHolds(earlier.site)) return;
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
  const listed = publication.listings.values().find(({ columns }) => columns);
  if (listed) {
    refuse('invalid_parameter_value', span, `cannot add schema to publication "${publication.name}"`, {
      related: [{ span: listed.item.span, message: 'This table has a column list.' }],
      advice: 'A publication with a column list takes no schema. Put the schema in a publication of its own.',
    });
  }
  const earlier = publication.schemas.get(schema)?.site;
  if (earlier && !mayHaveIt && scope.stillHolds(earlier)) {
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
  members: readonly Member[],
  schemas: Map<Schema, SchemaItem>,
): void {
  const advice = 'Only what the publication names itself can be dropped, not what a schema or a parent brings in.';
  for (const { item, table } of members) {
    const cut = (span: Span): RefusalDetails => ({
      advice: 'Name the table alone.',
      repairs: [
        {
          title: 'Name the table alone',
          isSafe: true,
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
    const listing = publication.listings.get(table);
    if (!listing && publication.membersKnown)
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
    if (listing) unlist(scope, listing);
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
