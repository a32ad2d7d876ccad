import { quoteName } from '../../postgres/quote';
import type { NewMigration } from '../../project/tools/tools';
import type { DatabaseInFiles, Difference } from '../../replication/compare/difference';
import { identityIndex, keyColumnsIn } from '../../replication/compare/identities';
import { newMigration } from '../new-migration';
import { identitySql } from './identity';
import { driftScript, type PhasedSql } from './phases';
import { prerequisites } from './prerequisites';
import {
  addPublication,
  addSchemaSql,
  addTableSql,
  recreatePublication,
  removeSchemaSql,
  removeTableSql,
} from './publication';
import { subscriptionSettingSql } from './subscription';

/** SQL that brings the migrations to the server's state, and changes nothing on that server. It is empty if none does. */
export function recordingSql(differences: readonly Difference[]): string {
  return driftScript(differences.flatMap(phasesOf));
}

/** The files of a new migration that records these differences of one database. */
export function driftMigration(
  { catalog, history }: DatabaseInFiles,
  differences: readonly Difference[],
  now: Date,
): NewMigration[] {
  const sql = recordingSql(differences);
  if (sql === '') return [];
  if (!history) {
    throw new Error(
      'These files are not in a migration folder, so there is no place for a new migration. Each finding has the SQL.',
    );
  }
  const isOwnNode = history.node === catalog.node;
  const lines = [
    ...(isOwnNode ? [] : [`-- replint-node ${catalog.node}`]),
    '-- Records what the server already has, so it changes nothing when it runs there.',
    '-- replint-ignore-file deploy-order, deploy-needs-steps, deploy-diverges, consumer-contract-change',
    sql,
  ];
  const files = newMigration(
    history,
    `record ${isOwnNode ? 'replication' : catalog.node} drift`,
    lines.join('\n'),
    now,
  );
  if (files.length === 0)
    throw new Error('The migration tool cannot run the SQL that records this drift. Each finding has it.');
  return files;
}

function phasesOf(difference: Difference): PhasedSql[] {
  const { described } = difference;
  switch (difference.kind) {
    case 'publication-missing':
      return [{ phase: 'publication', sql: `DROP PUBLICATION IF EXISTS ${quoteName(difference.expected.name)};` }];
    case 'publication-extra':
      return addPublication(difference.actual, described);
    case 'all-tables':
      return recreatePublication(difference.actual, described);
    case 'option': {
      const { publication, option, value } = difference.actual;
      return [
        { phase: 'options', sql: `ALTER PUBLICATION ${quoteName(publication.name)} SET (${option} = ${value});` },
      ];
    }
    case 'table-missing':
      return [removeTableSql(difference.expected)];
    case 'table-extra':
      return addTableSql(difference.actual, described);
    case 'row-filter':
    case 'column-list':
      return [removeTableSql(difference.expected), ...addTableSql(difference.actual, described)];
    case 'schema-missing':
      return [removeSchemaSql(difference.actual, difference.schema)];
    case 'schema-extra':
      return addSchemaSql(difference.actual, difference.schema, described);
    case 'subscription-setting':
      return subscriptionSettingSql(difference);
    // The one needs a connection string, and the other would end a stream wherever it still runs.
    case 'subscription-extra':
    case 'subscription-missing':
      return [];
    case 'identity': {
      const { expected, actual } = difference;
      return [
        ...prerequisites(actual, keyColumnsIn(identityIndex(actual)), described.catalog),
        ...identitySql(expected, actual).map((sql): PhasedSql => ({ phase: 'identity', sql })),
      ];
    }
  }
}
