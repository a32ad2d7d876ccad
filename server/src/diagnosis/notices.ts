import { quoteName } from '../postgres/quote';
import type { Side } from '../postgres/sides';
import { cpuHelperSql } from './cpu-helper';
import type { Notice } from './diagnosis';
import type { PublisherSample, Sample, SessionFacts, SubscriberSample } from './samples';

/** What the user should know about the servers themselves, most pressing first. */
export function noticesOf({ publisher, subscriber }: Pick<Sample, Side>): Notice[] {
  return [
    publisher && publisherNotice(publisher),
    subscriber && subscriberNotice(subscriber),
    publisher && accessNotice('publisher', publisher.facts),
    subscriber && accessNotice('subscriber', subscriber.facts),
  ].filter((notice) => notice !== undefined);
}

function publisherNotice({ facts, slots }: PublisherSample): Notice | undefined {
  const common = { side: 'publisher', severity: 'warning' } as const;
  if (slots.length > 0) return undefined;
  if (facts.walLevel !== 'logical') {
    return {
      ...common,
      id: 'wal-level',
      text: `The publisher has wal_level = ${facts.walLevel}, and logical replication needs wal_level = logical. Change it and restart the server.`,
      sql: 'ALTER SYSTEM SET wal_level = logical;',
    };
  }
  return {
    ...common,
    id: 'no-slots',
    text: 'The publisher has no logical replication slots, so nothing replicates from it. CREATE SUBSCRIPTION or a connector makes one.',
  };
}

function subscriberNotice({ facts, subscriptions }: SubscriberSample): Notice | undefined {
  const others = facts.otherDatabases.map(quoteName).join(', ');
  const elsewhere =
    others && `To see the subscriptions in ${others}, name that database in the subscriber's connection.`;
  if (subscriptions.length === 0) {
    const text = `The subscriber has no subscriptions in database ${quoteName(facts.database)}. ${elsewhere}`.trim();
    return { id: 'no-subscriptions', side: 'subscriber', severity: 'warning', text };
  }
  return elsewhere ? { id: 'other-databases', side: 'subscriber', severity: 'info', text: elsewhere } : undefined;
}

/** What the role lacks on this side, and the SQL that gives it. */
export function accessNotice(side: Side, { user, database, seesWaits, cpuSource }: SessionFacts): Notice | undefined {
  const role = quoteName(user);
  if (!seesWaits) {
    return {
      id: 'cannot-see-waits',
      side,
      severity: 'warning',
      text: `Role ${role} cannot see wait events on the ${side}, so Replint cannot tell a busy process from an idle one there. Grant it pg_monitor.`,
      sql: `GRANT pg_monitor TO ${role};`,
    };
  }
  const common = { id: 'cannot-see-cpu', side, severity: 'info' } as const;
  if (cpuSource === 'unsupported') {
    return {
      ...common,
      text: `The ${side} has no /proc/PID/schedstat, so read CPU use from the host's own monitoring.`,
    };
  }
  if (cpuSource !== 'denied') return undefined;
  return {
    ...common,
    text: `Role ${role} cannot read CPU times on the ${side}, which tell a busy process from a starved one. A superuser can allow just that, in database ${quoteName(database)}; on a managed service, read the host's CPU chart instead.`,
    sql: cpuHelperSql(user),
  };
}
