import { beforeAll, expect, test } from 'vitest';
import { reviewFiles } from '../../server/src/review/workspace';
import { follow } from '../support/follow';
import { type Servers, startServers, stopServers } from '../support/stage';
import { filesOf, onRunningStream } from './scenario';

// Hazards that only files show. A server does what a check says, and the fix mends it.

let servers: Servers;
beforeAll(async () => {
  servers = await startServers();
  return () => stopServers(servers);
});

test.for([
  ['numeric(10,2)', 'ALTER c TYPE numeric(14,2)', '123456789012'],
  ['int', 'ALTER c TYPE text', "'x'"],
  ['int', 'ALTER c TYPE numeric(12,2)', '1.5'],
  ['hue', 'ALTER c TYPE text', "'blue'"],
  ['real', 'ALTER c TYPE float8', '1.23456789012'],
  ['timestamp(0)', 'ALTER c TYPE timestamp(6)', "'2024-01-01 10:00:00.25'"],
  ['date', 'ALTER c TYPE timestamp', "'2024-01-01 10:00'"],
  ['int CHECK (c > 0)', 'DROP CONSTRAINT t_c_check', '0'],
  ['int CHECK (c > 0)', 'DROP CONSTRAINT t_c_check, ADD CHECK (c >= 0)', '0'],
  ['int UNIQUE', 'DROP CONSTRAINT t_c_key', '1'],
])('a column of %s after %s', async ([column, action, value]) => {
  const change = `ALTER TABLE t ${action};`;
  const scenario = {
    schema: `CREATE TYPE hue AS ENUM ('red'); CREATE TABLE t (id int PRIMARY KEY, c ${column});`,
    publisher: 'CREATE PUBLICATION feed FOR TABLE t;',
    change,
  };
  const findings = reviewFiles(filesOf(scenario)).findings.filter(({ rule }) => rule === 'subscriber-rejects-rows');
  expect(findings).toHaveLength(1);
  const writes = [`INSERT INTO t VALUES (:n, ${value})`];
  await onRunningStream(servers, scenario, async (nodes) => {
    await nodes.publisher!.session.query(change);
    const harm = findings[0]!.message.includes('will stall') ? /stalls/ : /the subscriber lacks/;
    await expect(follow(nodes, [], { writes })).rejects.toThrow(harm);
    await follow(nodes, findings[0]!.fixes()[0]!.migration!, { writes, startsBroken: true });
  });
});

test("a domain's function that names a table without its schema", async () => {
  const scenario = {
    schema: `CREATE TABLE ids (id int); CREATE FUNCTION known(int) RETURNS boolean LANGUAGE sql AS 'SELECT count(*) >= 0 FROM ids';
CREATE DOMAIN key AS int CHECK (known(VALUE)); CREATE TABLE t (id key PRIMARY KEY);`,
    publisher: 'CREATE PUBLICATION feed FOR TABLE t;',
    change: [],
  };
  const [finding] = reviewFiles(filesOf(scenario)).findings.filter(({ rule }) => rule === 'apply-search-path');
  const writes = ['INSERT INTO t VALUES (:n)'];
  await onRunningStream(servers, scenario, async (nodes) => {
    await expect(follow(nodes, [], { writes })).rejects.toThrow('relation "ids" does not exist');
    await follow(nodes, finding!.fixes()[0]!.migration!, { writes, startsBroken: true });
  });
});
