import { capitalized } from '../../base/wording';
import { type Catalog, displayName, sqlName } from '../../catalog/model/catalog';
import { latest, runsBefore, type Site, type Table } from '../../catalog/model/objects';
import { buildFixes, type Remedy } from '../../changes/change';
import { parseConninfo } from '../../postgres/conninfo';
import { quoteName } from '../../postgres/quote';
import { itemsOf, patternOf } from '../../project/consumers/name-list';
import { capturedTables, listedName } from '../../replication/connector-tables';
import { type HiddenRows, RowSecurity } from '../../replication/row-security';
import type { ConnectorLink, Link } from '../../replication/topology';
import type { Rule } from '../rule';
import { ROW_SECURITY_HIDES_ROWS } from '../server/row-security-hides-rows';
import { subscriptionOf, tableObject } from '../wording';
import { consumerOf } from './wording';

const SNAPSHOTS = ['initial', 'initial_only', 'always', 'when_needed', 'exported'];

/** A snapshot or a first copy. */
interface FirstRead {
  readonly publisher: Catalog;
  readonly role: string;
  readonly tables: readonly Table[];
  /** Such as "the snapshot of connector crm". */
  readonly what: string;
  readonly reader: Site['span'];
  /** The statement that starts it, where that is one of the migrations'. */
  readonly start?: Site;
}

export const rowSecurityInFiles: Rule = {
  ...ROW_SECURITY_HIDES_ROWS,

  *check(topology) {
    if (topology.catalogs.every(({ accessStatements }) => accessStatements.length === 0)) return;
    const byNode = new Map<Catalog, RowSecurity>();
    const reported = new Set<string>();
    for (const read of [...topology.connectors.flatMap(snapshotOf), ...topology.links.flatMap(firstCopyOf)]) {
      const { publisher, role, start } = read;
      const security = byNode.get(publisher) ?? new RowSecurity(topology, publisher);
      byNode.set(publisher, security);
      for (const table of read.tables) {
        const hidden = security.hiddenFrom(role, table);
        const key = JSON.stringify([publisher.node, role, sqlName(table)]);
        if (!hidden || reported.has(key) || (start && runsBefore(start, hidden.enabled))) continue;
        reported.add(key);
        yield {
          at: hidden.enabled.span,
          message: `${capitalized(read.what)} will silently leave out the rows of ${displayName(table)} that row security hides from ${quoteName(role)}.`,
          help: `Give that role ${hidden.isRestricted ? '' : 'a USING (true) policy for SELECT, or '}BYPASSRLS. The stream sends it every changed row anyway.`,
          related: [
            { span: hidden.roleCreated.span, message: 'The role is created here.' },
            { span: read.reader, message: 'The reader connects as that role.' },
          ],
          object: tableObject(table),
          fixes: () => buildFixes(topology, remediesFor(publisher, role, table, hidden)),
        };
      }
    }
  },
};

function snapshotOf(link: ConnectorLink): FirstRead[] {
  const { connector, publisher } = link;
  const { settings } = connector;
  const role = settings.value('database.user');
  const failsLoudly = ['database.initial.statements', 'database.options', 'driver.options'].some((key) =>
    /row_security|\brole\b/i.test(settings.value(key, '') ?? 'role'),
  );
  const only = settings.get('snapshot.include.collection.list');
  const takesOne = SNAPSHOTS.includes(connector.word('snapshot.mode', 'initial') ?? '');
  if (!publisher || !role || failsLoudly || !takesOne || (only && only.value === undefined)) return [];
  const patterns = only ? itemsOf(only).map(patternOf) : [];
  const tables = capturedTables(link).filter(
    (table) => patterns.length === 0 || patterns.some((pattern) => pattern.matches(listedName(table))),
  );
  return [
    {
      publisher,
      role,
      tables,
      what: `the snapshot of ${consumerOf(connector)}`,
      reader: settings.placeOf('database.user'),
    },
  ];
}

function firstCopyOf(link: Link): FirstRead[] {
  const { publisher, subscription, flows } = link;
  const { connection, options, refreshed } = subscription;
  const command = connection?.site.execution.statement.command;
  const conninfo = parseConninfo((command?.kind === 'subscription' && command.connection?.text) || '');
  const { user: role, options: settings = '' } = 'parameters' in conninfo ? conninfo.parameters : {};
  const copies = refreshed && (options.copy_data?.value ?? 'true') === 'true';
  if (!publisher || !connection || !role || !copies || settings.includes('row_security')) return [];
  const what = `the first copy of ${subscriptionOf(link)}`;
  const tables = flows.map(({ table }) => table);
  return [{ publisher, role, tables, what, reader: subscription.named.span, start: subscription.created }];
}

function remediesFor({ node }: Catalog, role: string, table: Table, hidden: HiddenRows): Remedy[] {
  const name = quoteName(role);
  const after =
    hidden.roleAltered.execution.node === node ? latest(hidden.enabled, hidden.roleAltered) : hidden.enabled;
  const why = 'A snapshot or first copy then reads every row. One that has run already has to be taken again.';
  const remedy = (title: string, sql: string): Remedy => ({
    title,
    safety: 'unsafe',
    changes: [{ node, sql, why, after }],
  });
  const policy = `CREATE POLICY ${quoteName(`${role}_replicates`)} ON ${sqlName(table)} FOR SELECT TO ${name} USING (true);`;
  return [
    ...(hidden.isRestricted ? [] : [remedy(`Let ${name} see every row of ${displayName(table)}`, policy)]),
    remedy(`Let ${name} bypass row security on every table`, `ALTER ROLE ${name} BYPASSRLS;`),
  ];
}
