import { listOf } from '../base/wording';
import { setParameters } from '../changes/remedies/parameters';
import { runStep } from '../changes/step';
import { quoteName } from '../postgres/quote';
import { type Side, SIDES } from '../postgres/sides';
import { mispairing, type SideNames } from '../replication/mispairing';
import { cpuHelperSql } from './cpu-helper';
import type { Diagnosis, Notice } from './diagnosis';
import type { SessionFacts } from './facts';
import { offer, recommend } from './remedies/advice';
import type { PublisherSample, Sample, SubscriberSample, Unread } from './samples';

type Sides = Pick<Sample, Side>;

/** What the user should know about the servers themselves, most pressing first. */
export function noticesOf(sample: Sides, streams: readonly Diagnosis[] = []): Notice[] {
  const { publisher, subscriber } = sample;
  const pairing = pairingNotice(sample, streams);
  return [
    pairing,
    publisher && pairing?.id !== 'sides-swapped' ? publisherNotice(publisher) : undefined,
    subscriber && !pairing ? subscriberNotice(subscriber) : undefined,
    ...SIDES.map((side) => unreadNotice(side, sample[side]?.unread)),
    publisher && accessNotice('publisher', publisher.facts),
    subscriber && accessNotice('subscriber', subscriber.facts),
    subscriber && skipsNotice(subscriber),
  ].filter((notice) => notice !== undefined);
}

function pairingNotice({ publisher, subscriber }: Sides, streams: readonly Diagnosis[]): Notice | undefined {
  const [ofPublisher, ofSubscriber] = [publisher?.facts.ends, subscriber?.facts.ends];
  if (!publisher || !subscriber || !ofPublisher || !ofSubscriber) return undefined;
  // Slots and subscriptions come and go faster than facts are read, so this second's lists count.
  const subscriptions = subscriber.subscriptions.map(({ name, slotName: slot, publications, workers }) => {
    const isUnpaired = streams.some((stream) => stream.subscription === name && stream.slot === null);
    return { slot, publications, readsElsewhere: isUnpaired && workers.some(({ receivedLsn }) => receivedLsn) };
  });
  const names: Record<Side, SideNames> = {
    publisher: { ...ofPublisher, slots: publisher.slots, database: publisher.facts.database, otherDatabases: [] },
    subscriber: { ...ofSubscriber, ...subscriber.facts, subscriptions },
  };
  const found = mispairing(names);
  return found && { ...found, side: 'subscriber', severity: 'warning' };
}

function publisherNotice({ facts, slots }: PublisherSample): Notice | undefined {
  const common = { side: 'publisher', severity: 'warning' } as const;
  if (slots.length > 0) return undefined;
  // From 19, the first logical slot turns logical decoding on by itself.
  if (facts.walLevel !== 'logical' && (facts.version < 19 || facts.walLevel === 'minimal')) {
    const text = `The publisher has wal_level = ${facts.walLevel}, and logical replication needs wal_level = logical. Change it and restart the server.`;
    const why = 'Makes the WAL fit for decoding. On Amazon RDS and Aurora, set rds.logical_replication to 1.';
    return {
      ...common,
      id: 'wal-level',
      ...recommend('set-wal-level', text, setParameters('publisher', { wal_level: 'logical' }, why)),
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

function unreadNotice(side: Side, unread: readonly Unread[] = []): Notice | undefined {
  if (unread.length === 0) return undefined;
  const items = unread.map(({ what, reason }) => `${what} (${reason})`);
  const text = `The ${side} refused to show ${items.length > 2 ? items.join('; ') : listOf(items)}. The rest of the report stands.`;
  return { id: 'not-read', side, severity: 'warning', text };
}

function skipsNotice({ facts, subscriptions }: SubscriberSample): Notice | undefined {
  if (facts.version >= 18 || subscriptions.length === 0) return undefined;
  const text = `PostgreSQL ${facts.version} does not count updates and deletes that find no row, so a healthy stream can still lack rows. replint verify compares them.`;
  return { id: 'cannot-see-skips', side: 'subscriber', severity: 'info', text };
}

/** What the role lacks on this side, and the steps that give it. */
export function accessNotice(side: Side, { user, database, seesWaits, cpuSource }: SessionFacts): Notice | undefined {
  const role = quoteName(user);
  if (!seesWaits) {
    const text = `Role ${role} cannot see wait events on the ${side}, so Replint cannot tell a busy process from an idle one there. Grant it pg_monitor.`;
    const grant = runStep(side, `GRANT pg_monitor TO ${role};`, 'Lets it read statistics, and no table.');
    return { id: 'cannot-see-waits', side, severity: 'warning', ...offer('grant-monitor', text, [grant]) };
  }
  const common = { id: 'cannot-see-cpu', side, severity: 'info' } as const;
  if (cpuSource === 'unsupported') {
    return {
      ...common,
      text: `The ${side} has no /proc/PID/schedstat, so read CPU use from the host's own monitoring.`,
    };
  }
  if (cpuSource !== 'denied') return undefined;
  const text = `Role ${role} cannot read CPU times on the ${side}, which tell a busy process from a starved one. A superuser can allow just that, in database ${quoteName(database)}; on a managed service, read the host's CPU chart instead.`;
  const allow = runStep(side, cpuHelperSql(user), 'Shows it three scheduler counters of a process, and no other file.');
  return { ...common, ...offer('allow-cpu-times', text, [allow]) };
}
