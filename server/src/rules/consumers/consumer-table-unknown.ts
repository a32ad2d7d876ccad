import { nearest } from '../../base/spelling';
import type { Catalog } from '../../catalog/model/catalog';
import type { Table } from '../../catalog/model/objects';
import { connectorCandidates } from '../../catalog/replay/declared-sql';
import type { Fix } from '../../changes/fix';
import type { Connector } from '../../project/consumers/connector';
import { replaceInValue } from '../../project/consumers/entry';
import { foldCase } from '../../project/consumers/java-pattern';
import { type NamePattern, patternFor } from '../../project/consumers/name-list';
import {
  bareName,
  captures,
  listedName,
  mayBeOnPath,
  showsAllTables,
  tablesMatching,
} from '../../replication/connector-tables';
import { isPlacedByPath } from '../../replication/contents';
import type { ConnectorLink, Topology } from '../../replication/topology';
import type { Report, Rule } from '../rule';
import { configFix, consumerOf, exampleConfig } from './wording';

// No migration creates these: they are a migration tool's, a framework's or a platform's own.
const TOOLS_OWN =
  /^(?:(?:\w+_)?schema_(?:history|migrations?|version|revisions)|_*(?:\w+_)?migrations?(?:_lock|_scripts|_versions)?|(?:database)?changelog(?:lock)?|(?:alembic|goose_db)_version|django_\w+|auth_(?:user|group|permission)\w*|ar_internal_metadata|sequelizemeta|pgmigrations|__efmigrationshistory|typeorm_metadata|play_evolutions|schemaversions|spatial_ref_sys)$/;
const TOOLS_SCHEMA = /^(?:auth|storage|realtime|sqitch|hdb_catalog|_timescaledb_\w+)$/;

export const consumerTableUnknown: Rule = {
  id: 'consumer-table-unknown',
  severity: 'warning',
  summary: "An entry of a connector's table include list matches no table.",
  page: {
    problem: `
Each entry of \`table.include.list\` has to match the whole of \`schema.table\`. One that matches nothing causes no error. After a
rename, changes carry the new name, and a connector that still lists the old one discards them.

The rule speaks about a plain name that has no schema, that a migration renames or drops, or that a history which shows all
of its tables never has. It is silent for patterns, for exclude lists, for migration tools' own tables, and where the table
was created without a schema, since the search path may put it in the listed one.`,
    remedy: `
Write the table's present name, with its schema. To lose nothing across a rename, list both names before the migration runs,
and take the old one out afterwards. While both are listed the finding is only a note.`,
    example: {
      language: 'properties',
      deployed: `
CREATE TABLE baskets (id bigint PRIMARY KEY);
ALTER TABLE baskets RENAME TO carts;`,
      bad: exampleConfig('table.include.list=public.baskets'),
      good: exampleConfig('table.include.list=public.carts'),
    },
  },

  *check(topology) {
    for (const link of topology.connectors) {
      for (const pattern of link.connector.list('table', 'include')?.patterns ?? []) {
        const { literal } = pattern;
        const report = literal && !TOOLS_OWN.test(bareName(literal)) && reportOn(topology, link, pattern, literal);
        if (report) yield report;
      }
    }
  },
};

function reportOn(topology: Topology, link: ConnectorLink, pattern: NamePattern, literal: string): Report | undefined {
  const { connector, publisher } = link;
  const at = pattern.span;
  const discards = (table: string): string => `${consumerOf(connector)} discards the changes of ${table}`;
  if (!literal.includes('.')) {
    const namesakes = publisher
      ? connectorCandidates(publisher).filter(({ name }) => foldCase(name) === foldCase(literal))
      : [];
    return {
      at,
      message: `${literal} has no schema and so matches no table: ${discards('that table')}.`,
      help: 'An entry has to match the whole of schema.table.',
      fixes: () => namesakes.flatMap((table) => replaceWith(connector, pattern, listedName(table))),
    };
  }
  if (!publisher || tablesMatching(pattern, publisher).length > 0 || mayBeOnPath(literal, publisher)) return undefined;

  const [schema = '', name = ''] = foldCase(literal).split('.').slice(-2);
  const rename = publisher.events
    .filter((event) => event.kind === 'table-renamed')
    .findLast((event) => pattern.matches(`${isPlacedByPath(event.table) ? schema : event.schema}.${event.name}`));
  if (rename && !rename.table.isDropped && !publisher.mayHaveUnseenTable(name)) {
    const now = presentName(rename.table, schema);
    const isListed = captures(connector, rename.table) !== false;
    return {
      at,
      message: `${literal} is now ${now}${isListed ? ', which the list has too' : `, so ${discards('that table')}`}.`,
      help: isListed
        ? 'Take the old name out once the migration has run.'
        : 'List the new name before the migration runs.',
      atMost: isListed ? 'info' : undefined,
      related: [{ span: rename.site.span, message: 'The table gets its new name here.' }],
      fixes: () => (isListed ? [] : replaceWith(connector, pattern, now)),
    };
  }

  const isGone = publisher.schemas.get(schema)?.tables.wasRemoved(name) === true;
  const mayExist =
    publisher.mayHaveUnseenTable(name) || (TOOLS_SCHEMA.test(schema) && !publisher.schemas.get(schema)?.complete);
  if (!isGone && (mayExist || !showsAllTables(topology, publisher))) return undefined;
  const guess = isGone ? undefined : guessFor(connector, literal, publisher);
  const kind = publisher.table(schema, name)?.kind;
  if (link.isLooseMatch && !isGone && !guess && !kind) return undefined;
  const what = kind
    ? `is a ${kind}, which has no changes to send`
    : isGone
      ? 'is dropped by the migrations'
      : 'is no table of the migrations';
  return {
    at,
    message: `${literal} ${what}, so ${consumerOf(connector)} gets nothing under that name.${guess ? ` Did you mean ${guess}?` : ''}`,
    help: 'Correct the entry, or take it out.',
    fixes: () => (guess ? replaceWith(connector, pattern, guess) : []),
  };
}

function presentName(table: Table, listedSchema: string): string {
  return isPlacedByPath(table) ? `${listedSchema}.${table.name}` : listedName(table);
}

function guessFor(connector: Connector, literal: string, publisher: Catalog): string | undefined {
  const uncaptured = connectorCandidates(publisher).filter((table) => !captures(connector, table));
  const namesake = uncaptured.find(({ name }) => foldCase(name) === bareName(literal).replaceAll('"', ''));
  return namesake ? listedName(namesake) : nearest(literal, uncaptured.map(listedName));
}

function replaceWith(connector: Connector, { offset, text }: NamePattern, name: string): Fix[] {
  const entry = connector.list('table', 'include')?.entry;
  const written = text.includes('\\.') ? patternFor(name).replace('.', '\\.') : patternFor(name);
  return configFix(`Change to ${name}`, entry && [replaceInValue(entry, offset, offset + text.length, written)]);
}
