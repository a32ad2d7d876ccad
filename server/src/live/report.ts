import { type NodeCheck, psqlScript } from '../changes/psql-script';
import type { Step } from '../changes/step';
import { quoteLiteral, quoteName } from '../postgres/quote';
import type { Mispairing } from '../replication/mispairing';
import type { Failure, Finding } from '../review/finding';
import { fixSteps } from '../review/fix-steps';
import type { PulledServer } from './audit/pairing';
import { THIS_DATABASE } from './catalog-sql';

/** What `audit`, `verify` and `cutover` find. */
export interface LiveReport {
  /** The databases, as in "publisher shop and subscriber reports". */
  readonly subject: string;
  readonly findings: readonly Finding[];
  readonly failures: readonly Failure[];
  /** Set where the two sides are swapped or are not a pair. */
  readonly notice: Mispairing | undefined;
  /** A sentence for each thing that was not looked at. */
  readonly unchecked: readonly string[];
  /** What a script checks before it changes anything. */
  readonly nodeChecks: readonly NodeCheck[];
}

/** A clone has its original's identifier and databases, so a subscription that only one side has tells them apart. */
export function nodeChecksOf({ node, facts }: PulledServer, all: readonly PulledServer[]): NodeCheck[] {
  const check = (condition: string, otherwise: string): NodeCheck => ({ node, condition, otherwise });
  const has = (name: string): string =>
    `EXISTS (SELECT FROM pg_subscription WHERE subdbid = ${THIS_DATABASE} AND subname = ${quoteLiteral(name)})`;
  const own = new Set(facts.subscriptions.map(({ name }) => name));
  const twins = all.filter((other) => other.facts.system === facts.system && other.facts.database === facts.database);
  const foreign = twins.flatMap((other) => other.facts.subscriptions).find(({ name }) => !own.has(name));
  const isSystem = `(SELECT system_identifier FROM pg_control_system()) = ${facts.system ?? ''}`;
  return [
    check(`current_database() = ${quoteLiteral(facts.database)}`, `its database is not ${quoteName(facts.database)}`),
    ...(facts.system === undefined ? [] : [check(isSystem, 'it is another server than the one that Replint read')]),
    check(`${facts.isStandby ? '' : 'NOT '}pg_is_in_recovery()`, `it is ${facts.isStandby ? 'no' : 'a'} standby`),
    ...(foreign ? [check(`NOT ${has(foreign.name)}`, `it has subscription ${quoteName(foreign.name)}`)] : []),
  ];
}

const COPIES_AGAIN = ['slot-lost', 'slot-missing'];

/** A new copy comes last, since it would wait for ever on a missing column or grant. */
function mendingSteps(findings: readonly Finding[]): Step[] {
  const rank = ({ rule }: Finding): number => Number(COPIES_AGAIN.includes(rule));
  return fixSteps(findings.toSorted((a, b) => rank(a) - rank(b)));
}

/** Steps as one psql script for the report's databases. It asks only for the URLs of the nodes that the steps use. */
export function liveScript(
  { findings, nodeChecks }: LiveReport,
  steps: readonly Step[] = mendingSteps(findings),
): string {
  const nodes = new Set(steps.map(({ node }) => node));
  return psqlScript(
    steps,
    nodeChecks.filter(({ node }) => nodes.has(node)),
  );
}
