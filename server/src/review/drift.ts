import { groupBy } from '../base/collections';
import { inflect, listOf } from '../base/wording';
import type { Catalog } from '../catalog/model/catalog';
import { driftMigration } from '../changes/drift/migration';
import { quoteName } from '../postgres/quote';
import type { Side } from '../postgres/sides';
import type { NewMigration } from '../project/tools/tools';
import { describedAs } from '../replication/compare/described';
import type { DatabaseInFiles } from '../replication/compare/difference';
import { compareIdentities } from '../replication/compare/identities';
import { comparePublications, unclearPublications } from '../replication/compare/publications';
import { compareSubscriptions, showsSubscriptions, unnamedSubscriptions } from '../replication/compare/subscriptions';
import { schemaDrift } from '../rules';
import type { Finding } from './finding';
import type { Review } from './workspace';

export interface Drift {
  /** Each stands in a migration that the server contradicts, else in the audit's document. */
  readonly findings: readonly Finding[];
  /** What was compared, as in "the publications, subscriptions and replica identities of the publisher". */
  readonly compared: string;
  /** A sentence for each part of that which had to be left out. */
  readonly notCompared: readonly string[];
  /** The new files that bring the migrations to the servers' state, as far as SQL can record it. */
  migrations(now: Date): NewMigration[];
}

interface ComparedServer {
  readonly role: Side;
  readonly hidesSubscriptions?: boolean;
  catalog(): Catalog | undefined;
}

/** Compares audited databases with what the selected files of the review make. Throws if no file describes any. */
export function findDrift(
  servers: readonly ComparedServer[],
  review: Review,
  isSelected: (path: string) => boolean = () => true,
): Drift {
  const topologies = review.topologies.filter(({ deployment }) =>
    deployment.plan.histories.some(({ scripts }) => scripts.some(({ file }) => isSelected(file.path))),
  );
  const compared = servers.flatMap((server) => {
    const { role, hidesSubscriptions } = server;
    const catalog = server.catalog();
    const [best, ...others] = catalog ? describedAs(role, catalog, topologies) : [];
    if (!catalog || !best) return [];
    const databases = [best, ...others] as const;
    return {
      role,
      differences: [
        ...comparePublications(databases, catalog),
        ...compareIdentities(databases, catalog),
        ...(hidesSubscriptions ? [] : compareSubscriptions(databases, catalog)),
      ],
      gaps: gapsOf(server, databases, catalog),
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
    compared: `the publications, subscriptions and replica identities of the ${compared.map(({ role }) => role).join(' and the ')}`,
    notCompared: servers
      .flatMap(
        ({ role }) =>
          compared.find((each) => each.role === role)?.gaps ?? [`the ${role}, which no file there describes`],
      )
      .map((gap) => `Not compared with the migrations: ${gap}.`),
    migrations: (now) =>
      [...byDatabase].flatMap(([described, differences]) => driftMigration(described, differences, now)),
  };
}

function gapsOf(
  { role, hidesSubscriptions }: ComparedServer,
  databases: readonly DatabaseInFiles[],
  server: Catalog,
): string[] {
  const gap = (noun: string, objects: readonly { name: string }[], reason: string): string[] =>
    objects.length > 0
      ? [
          `the ${role}'s ${inflect(noun, objects.length)} ${listOf(objects.map(({ name }) => quoteName(name)))}, ${reason}`,
        ]
      : [];
  return [
    ...gap(
      'publication',
      unclearPublications(databases, server),
      'where SQL that Replint cannot follow may have added to it',
    ),
    ...gap(
      'subscription',
      showsSubscriptions(databases) ? [] : unnamedSubscriptions(databases, server),
      'which they are not seen to create',
    ),
    ...(hidesSubscriptions ? [`the subscriptions of the ${role}, which it does not show to this role`] : []),
  ];
}
