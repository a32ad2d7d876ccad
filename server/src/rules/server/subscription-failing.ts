import { formatDuration } from '../../base/units';
import { listOf } from '../../base/wording';
import { sqlNameOf } from '../../postgres/database-object';
import { quoteName } from '../../postgres/quote';
import type { AuditEvidence, WorkerFailure } from './evidence';
import { unreadableTables } from './first-copies';
import { noFreeWorkers } from './no-free-workers';
import { ownSlots, type PairReport, type PairRule, type ServerPair } from './pair-rule';

export const subscriptionFailing: PairRule<AuditEvidence> = {
  id: 'subscription-failing',
  severity: 'error',
  summary: "A subscription's worker is failing now.",
  page: {
    problem: `A worker that meets an error exits, and is started again every \`wal_retrieve_retry_interval\` to meet the
same one. The subscription looks enabled and applies nothing, while its slot keeps WAL.

Where a subscription has no steady worker, the audit watches it for one such interval. It reports errors that are
counted meanwhile, or that no worker lasts. Old error counts alone are no finding, except where \`disable_on_error\` has
stopped the subscription. Nor is a failure that a lost or missing slot, a lack of workers or a lack of rights explains:
those have rules of their own.`,
    remedy: `Mend the errors and warnings that the audit lists above this one. If there are none, \`replint diagnose\`
looks for the cause and gives steps. The error's own text is only in the subscriber's log.`,
    manual: 'logical-replication-conflicts.html',
  },

  *check(pair, evidence) {
    for (const failure of reportedFailures(pair, evidence)) {
      const { subscription: name } = failure;
      yield { side: 'subscriber', object: { kind: 'subscription', name }, ...describe(failure, quoteName(name)) };
    }
  },
};

/** The failures whose cause no other rule on servers names. */
export function reportedFailures(pair: ServerPair, evidence: AuditEvidence): WorkerFailure[] {
  const { publisher } = pair;
  const lacksWorkers = [...noFreeWorkers.check(pair, undefined)].some(({ atMost }) => atMost === undefined);
  return evidence.failures.filter(({ subscription, kind }) => {
    const reader = publisher?.readers.find(({ name }) => name === subscription);
    const isSound =
      publisher && ownSlots(publisher).some(({ name, invalidation }) => name === reader?.slot && !invalidation);
    if (reader && publisher?.facts.slots && !isSound) return false;
    if (kind === 'no-worker') return !lacksWorkers;
    return (
      kind !== 'copy' || !unreadableTables(pair, evidence).some(({ access }) => access.subscription === subscription)
    );
  });
}

function describe(failure: WorkerFailure, name: string): Pick<PairReport, 'message' | 'help'> {
  const lookFor = (line: string): string =>
    `Run replint diagnose for the cause and the steps, or search the subscriber's log for ${line}.`;
  const anyError = lookFor(`the ERROR that follows "worker for subscription" and this name`);
  switch (failure.kind) {
    case 'apply':
      return failure.isKeyConflict
        ? {
            message: `A key conflict has stopped subscription ${name}: a row arrives whose key the subscriber already has.`,
            help: lookFor('"conflict detected on relation", which names the table and the key'),
          }
        : {
            message: `Subscription ${name} fails on a change again and again, so nothing after it is applied.`,
            help: anyError,
          };
    case 'copy': {
      const tables = failure.tables.map(sqlNameOf);
      const which = tables.length > 1 ? `one or more of ${listOf(tables)}` : (tables[0] ?? 'a table');
      return { message: `Subscription ${name} fails again and again to copy ${which}.`, help: anyError };
    }
    case 'no-worker':
      return {
        message: `Subscription ${name} is enabled, but none of its workers lasted in ${formatDuration(failure.seconds)}: it cannot reach its publisher, or fails as it starts.`,
        help: `Check that the publisher runs and lets it log in. ${anyError}`,
      };
    case 'disabled':
      return {
        message: `Subscription ${name} has disable_on_error, has met an error, and is disabled.`,
        help: `Mend the cause, then enable it. ${lookFor('the ERROR above "has been disabled because of an error"')}`,
      };
  }
}
