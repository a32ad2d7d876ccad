import { groupBy } from '../base/collections';
import type { Catalog } from '../catalog/model/catalog';
import { driftMigration } from '../changes/drift/migration';
import type { Side } from '../postgres/sides';
import type { NewMigration } from '../project/tools/tools';
import { describedAs } from '../replication/compare/described';
import { compareIdentities } from '../replication/compare/identities';
import { comparePublications } from '../replication/compare/publications';
import { schemaDrift } from '../rules';
import type { Finding } from './finding';
import type { Review } from './workspace';

export interface Drift {
  /** Each stands in a migration that the server contradicts, else in the audit's document. */
  readonly findings: readonly Finding[];
  /** The new files that bring the migrations to the servers' state; none without drift. */
  migrations(now: Date): NewMigration[];
}

/** Compares audited databases with what the selected files of the review make. Throws if no file describes any. */
export function findDrift(
  servers: readonly { readonly role: Side; catalog(): Catalog | undefined }[],
  review: Review,
  isSelected: (path: string) => boolean = () => true,
): Drift {
  const topologies = review.topologies.filter(({ deployment }) =>
    deployment.plan.histories.some(({ scripts }) => scripts.some(({ file }) => isSelected(file.path))),
  );
  const compared = servers.flatMap((server) => {
    const { role } = server;
    const catalog = server.catalog();
    const [best, ...others] = catalog ? describedAs(role, catalog, topologies) : [];
    if (!catalog || !best) return [];
    const databases = [best, ...others] as const;
    return {
      role,
      differences: [...comparePublications(databases, catalog), ...compareIdentities(databases, catalog)],
    };
  });
  if (compared.length === 0) {
    const sides = servers.map(({ role }) => role).join(' or the ');
    throw new Error(
      `No SQL file there describes the ${sides}, so there is nothing to compare. Name its files under "nodes" in replint.json.`,
    );
  }
  const reported = compared.flatMap(({ role, differences }) =>
    differences.flatMap((difference) =>
      review.toFindings(schemaDrift, schemaDrift.check(difference, role)).map((finding) => ({ difference, finding })),
    ),
  );
  const byDatabase = groupBy(
    reported.map(({ difference }) => difference),
    ({ described }) => described,
  );
  return {
    findings: reported.map(({ finding }) => finding),
    migrations: (now) =>
      [...byDatabase].flatMap(([described, differences]) => driftMigration(described, differences, now)),
  };
}
