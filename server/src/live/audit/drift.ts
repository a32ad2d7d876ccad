import type { NewMigration } from '../../project/tools';
import { newMigration } from '../../project/new-migration';
import { groupBy } from '../../sql/groups';
import type { Finding } from '../../review/finding';
import type { Review } from '../../review/workspace';
import type { Report } from '../../rules/rule';
import { schemaDrift } from '../../rules/server/schema-drift';
import { sqlFix } from '../../rules/server/server-rule';
import type { Audit } from './audit';
import { describedAs } from './drift/described';
import type { Described, Difference } from './drift/difference';
import { identityDrift } from './drift/identities';
import { scriptOf } from './drift/migration';
import { publicationDrift } from './drift/publications';

export interface Drift {
  /** Each stands in a migration that the server contradicts, else in the audit's document. */
  readonly findings: readonly Finding[];
  /** The new files that bring the migrations to the servers' state; none without drift. */
  migrations(now: Date): NewMigration[];
}

/** Compares the audited databases with what the selected files of the review make. */
export function findDrift(audit: Audit, review: Review, isSelected: (path: string) => boolean = () => true): Drift {
  const topologies = review.topologies.filter(({ deployment }) =>
    deployment.plan.histories.some(({ scripts }) => scripts.some(({ file }) => isSelected(file.path))),
  );
  const compared = audit.databases.flatMap((database) => {
    const catalog = database.catalog();
    if (!catalog) return [];
    const [best, ...others] = describedAs(database.role, catalog, topologies);
    if (!best) return [];
    const server = { name: `the ${database.role}`, catalog };
    return [[...publicationDrift([best, ...others], server), ...identityDrift([best, ...others], server)]];
  });
  if (compared.length === 0) {
    const sides = audit.databases.map(({ role }) => role).join(' or the ');
    throw new Error(
      `No SQL file there describes the ${sides}, so there is nothing to compare. Name its files under "nodes" in replint.json.`,
    );
  }
  const reported = compared
    .flat()
    .flatMap((difference) =>
      review.toFindings(schemaDrift, reportOf(difference)).map((finding) => ({ difference, finding })),
    );
  const byDatabase = groupBy(
    reported.map(({ difference }) => difference),
    ({ described }) => described,
  );
  return {
    findings: reported.map(({ finding }) => finding),
    migrations: (now) =>
      [...byDatabase].flatMap(([described, differences]) => migrationOf(described, differences, now)),
  };
}

function reportOf({ described, object, message, inFiles, onServer, steps }: Difference): Report[] {
  const at = inFiles ?? onServer;
  if (!at) return [];
  const help = inFiles
    ? 'If the server is right, record that in a new migration. If not, deploy the migrations or undo the change there.'
    : 'If the server is right, record that in a new migration. If not, undo the change there.';
  return [
    {
      at,
      object,
      message,
      help,
      related: inFiles && onServer ? [{ span: onServer, message: 'The server has this.' }] : [],
      fixes: () => [sqlFix("Record the server's state in a new migration", [described.catalog.node, scriptOf(steps)])],
    },
  ];
}

function migrationOf({ catalog, history }: Described, differences: readonly Difference[], now: Date): NewMigration[] {
  if (!history) {
    throw new Error(
      'These files are not in a migration folder, so there is no place for a new migration. Each finding has the SQL.',
    );
  }
  const lines = [
    ...(history.node === catalog.node ? [] : [`-- replint-node ${catalog.node}`]),
    '-- Records what the server already has, so it changes nothing when it runs there.',
    '-- replint-ignore-file deploy-order',
    scriptOf(differences.flatMap(({ steps }) => steps)),
  ];
  return newMigration(
    history,
    `record ${history.node === catalog.node ? 'replication' : catalog.node} drift`,
    lines.join('\n'),
    now,
  );
}
