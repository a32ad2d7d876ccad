import { beforeAll, expect, test } from 'vitest';
import { auditServers } from '../../../server/src/live/audit/audit';
import { follow, neverFollowed } from '../../support/follow';
import { waitUntil } from '../../support/postgres';
import { onStage, type Servers, startServers, stopServers } from '../../support/stage';
import { startStandby } from '../../support/standby';
import { fixesOf, restart, stream, targetsOf } from './scene';
import { problemsOf } from './support';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(18);
  return () => stopServers(servers);
});

test("a slot that was made a failover slot reaches a standby, and the standby's lost copy comes back", () =>
  onStage(servers, stream('CREATE TABLE t (id int PRIMARY KEY, note text)'), async (stage) => {
    const { publishers } = servers;
    const { database } = stage.databases.publisher!;
    const standby = await startStandby(publishers);
    const auditStandby = () => auditServers({ publisher: { text: standby.url(database) } });
    const hasCopy = async (condition: string) =>
      (await standby.query(`SELECT FROM pg_replication_slots WHERE synced AND NOT temporary AND ${condition}`)).length >
      0;
    const advance = async () => {
      await publishers.query('SELECT pg_log_standby_snapshot()');
      await stage.settle();
    };
    try {
      await stage.settle();
      await follow(stage.databases, fixesOf(await auditServers(targetsOf(stage)), 'slot-not-failover')[0]!.migration!);
      await waitUntil('the standby has a copy', async () => {
        await advance();
        await standby.query('SELECT pg_sync_replication_slots()');
        return hasCopy('true');
      });

      await restart(standby, { max_slot_wal_keep_size: 0 });
      await waitUntil('the copy is lost', async () => {
        await publishers.query(`SELECT pg_logical_emit_message(true, 'x', 'x'), pg_switch_wal()`);
        await publishers.query('CHECKPOINT');
        await standby.query('CHECKPOINT');
        return hasCopy('invalidation_reason IS NOT NULL');
      });
      await restart(standby, { max_slot_wal_keep_size: -1 });
      const steps = fixesOf(await auditStandby(), 'slot-lost')[0]!.migration!;
      await advance();
      // The audit was given the standby as its publisher.
      await follow(
        { ...stage.databases, standby: { cluster: standby, database } },
        steps.map((step) => ({ ...step, node: 'standby' })),
      );
      expect(problemsOf(await auditStandby())).toEqual([]);
      expect(neverFollowed(steps)).toEqual([]);
    } finally {
      await standby.stop();
    }
  }));

test("a subscriber's standby, which runs no worker, is not failing", () =>
  onStage(servers, stream('CREATE TABLE t (id int PRIMARY KEY)'), async (stage) => {
    await stage.settle();
    const standby = await startStandby(servers.subscribers);
    try {
      expect(
        problemsOf(await auditServers({ subscriber: { text: standby.url(stage.databases.subscriber!.database) } })),
      ).toEqual([]);
    } finally {
      await standby.stop();
    }
  }));
