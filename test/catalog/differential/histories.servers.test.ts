import { afterAll, beforeAll, expect, test } from 'vitest';
import { Cluster } from '../../support/postgres';
import { SEED } from '../../support/seed';
import { compare, shrink } from './compare';
import { Dice } from './dice';
import { generator } from './generator';
import { Server } from './server';

const HISTORIES = Number(process.env.REPLINT_HISTORIES ?? 40);
const STATEMENTS = 70;
const MOST_REPORTED = 12;

let cluster: Cluster;
let server: Server;

beforeAll(async () => {
  // An enabled subscription starts no worker.
  cluster = await Cluster.start({ settings: { max_logical_replication_workers: 0, jit: 'off' } });
  server = await Server.on(cluster);
});
afterAll(() => cluster.stop());

test(`${HISTORIES} random histories come out as on a real server`, { timeout: HISTORIES * 15_000 }, async () => {
  const [disagreements, refusals, facts]: [string[], string[], string[]] = [[], [], []];

  for (let number = 0; number < HISTORIES && disagreements.length < MOST_REPORTED; number++) {
    const isClosed = number % 3 > 0;
    const next = generator(new Dice(`${SEED} ${number}`), STATEMENTS, cluster.conninfo('absent'));
    const outcome = await compare(server, { isClosed, next });
    refusals.push(...outcome.refusals);
    facts.push(...outcome.facts);
    if (!outcome.disagreement) continue;
    const { statements, disagreement } = await shrink(server, isClosed, outcome);
    disagreements.push(`-- history ${number}\n${statements.join(';\n')};\n${disagreement}`);
  }

  if (disagreements.length > 0) expect.fail(disagreements.join('\n\n'));
  // A generator that had gone dull would agree on everything.
  expect(refusals.length).toBeGreaterThan(HISTORIES * 3);
  for (const kind of [' publishes ', ' blocks ', ' has index '])
    expect(facts.filter((fact) => fact.includes(kind)).length, kind).toBeGreaterThan(HISTORIES / 10);
  // Only one history in three or so keeps an identity index, so an unlucky seed may have few.
  expect(facts.some((fact) => fact.includes(' has identity i '))).toBe(true);
});

const GUARDED_DROP = `DO $$ BEGIN IF EXISTS (SELECT FROM pg_publication_tables WHERE pubname = 'p' AND tablename = 't') THEN
  ALTER PUBLICATION p DROP TABLE t; END IF; END $$`;
const GUARDED_CREATE = `DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'p') THEN
  CREATE PUBLICATION p FOR TABLE t; END IF; END $$`;

test.each([
  ['a guarded change of a publication that is not there', ['CREATE TABLE t (a int)', GUARDED_DROP, GUARDED_CREATE]],
  ['equal exclusion constraints', ['CREATE TABLE t (a int, EXCLUDE (a WITH =), EXCLUDE (a WITH =))']],
  [
    'SET TABLE with two faults, without and with former members',
    [
      'CREATE TABLE t (a int)',
      'CREATE UNLOGGED TABLE u (a int)',
      'CREATE PUBLICATION p',
      'ALTER PUBLICATION p SET TABLE u, t (a, a)',
      'ALTER PUBLICATION p ADD TABLE t',
      'ALTER PUBLICATION p SET TABLE u, t (a, a)',
      'CREATE TABLE v (a int)',
      'ALTER PUBLICATION p SET TABLE t, u, v (b)',
      'DO $$ BEGIN ALTER PUBLICATION p SET TABLE u, t (a, a); EXCEPTION WHEN duplicate_object THEN NULL; END $$',
    ],
  ],
])('%s, which random histories seldom hold', async (name, statements) => {
  const rest = [...statements];
  const { disagreement, facts } = await compare(server, { isClosed: name.startsWith('SET'), next: () => rest.shift() });
  expect(disagreement).toBeUndefined();
  expect(facts).toContain('public.t has column a');
});
