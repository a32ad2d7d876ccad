import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../support/postgres';
import { SEED } from '../../support/seed';
import { compare, shrink } from './compare';
import { Dice } from './dice';
import { generator } from './generator';
import { Server } from './server';

const HISTORIES = Number(process.env.REPLINT_HISTORIES ?? 40);
const STATEMENTS = 70;
const MOST_REPORTED = 12;

test(`${HISTORIES} random histories come out as on a real server`, { timeout: HISTORIES * 15_000 }, async () => {
  // An enabled subscription starts no worker.
  const cluster = await Cluster.start({ settings: { max_logical_replication_workers: 0, jit: 'off' } });
  onTestFinished(() => cluster.stop());
  const server = await Server.on(cluster);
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
  for (const kind of [' publishes ', ' blocks ', ' has identity i ', ' has index '])
    expect(facts.filter((fact) => fact.includes(kind)).length, kind).toBeGreaterThan(HISTORIES / 10);
});
