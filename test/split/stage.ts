import { splitPlannerFor } from '../../server/src/live/split';
import { reviewText } from '../../server/src/review/workspace';
import { planSplit } from '../../server/src/split/plan';
import type { SplitRequest, SplitResult, SplitScript } from '../../server/src/split/request';
import { runPsqlScript } from '../support/psql';
import type { Stage } from '../support/stage';

const TABLES = `CREATE TABLE orders (id bigint, region text, note text, secret text, PRIMARY KEY (id, region));
CREATE TABLE customers (id int PRIMARY KEY, name text);`;

/** Two tables in one subscription. The hash of 963809240 is the smallest integer. */
export const shop = ({ listed = 'orders', options = 'enabled' } = {}) => `${TABLES}
INSERT INTO orders SELECT id, region, NULL, 'hush'
  FROM unnest(ARRAY[1, 2, 3, 4, 5, 6, 7, 8, 963809240]) id, unnest(ARRAY['eu', 'uk', 'us']) region;
CREATE PUBLICATION shop FOR TABLE ${listed}, customers;
-- replint-node subscriber
${TABLES}
CREATE SUBSCRIPTION feed CONNECTION 'host=publisher' PUBLICATION shop WITH (${options});`;

export const SHOP = shop();

const USUAL = { table: 'orders', ways: 3 };

function scriptOf(result: SplitResult): SplitScript {
  if ('refusal' in result) throw new Error(result.refusal);
  return result;
}

export function planFromFiles(project: string, request: Partial<SplitRequest> = {}): SplitScript {
  return scriptOf(planSplit(reviewText(project), { ...USUAL, ...request }));
}

function urlsOf({ databases }: Stage, user?: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(databases).map(([node, { cluster, database }]) => [node, cluster.url(database, user)]),
  );
}

export async function planFromServers(stage: Stage, request: Partial<SplitRequest> = {}, user?: string) {
  const { publisher, subscriber } = urlsOf(stage, user);
  const plan = await splitPlannerFor({ publisher: { text: publisher! }, subscriber: { text: subscriber! } });
  return scriptOf(plan({ ...USUAL, ...request }));
}

export function runScript(stage: Stage, psql: string, urls = urlsOf(stage)) {
  return runPsqlScript(stage.nodes[0]!.cluster, psql, urls);
}

export const asUndo = (psql: string): string => `\\set undo 1\n${psql}`;

/** The subscriptions that receive `orders`. */
export async function carriersOf({ databases }: Stage): Promise<string[]> {
  const { rows } = await databases.subscriber!.session.query(
    `SELECT subname FROM pg_subscription JOIN pg_subscription_rel ON srsubid = oid WHERE srrelid = 'orders'::regclass ORDER BY 1`,
  );
  return rows.map(({ subname }) => subname);
}

const STATE = `
  SELECT concat_ws(' ', 'publication', pubname, pubinsert, pubupdate, pubdelete, pubtruncate) AS line FROM pg_publication
  UNION ALL SELECT t::text FROM pg_publication_tables t
  UNION ALL SELECT 'slot ' || slot_name FROM pg_replication_slots WHERE database = current_database() AND slot_name !~ '_sync_'
  UNION ALL SELECT concat_ws(' ', 'subscription', subname, subenabled, subpublications) FROM pg_subscription
  UNION ALL SELECT subname || ' has ' || srrelid::regclass FROM pg_subscription JOIN pg_subscription_rel ON srsubid = oid
  ORDER BY 1`;

/** All that a split can change, on each node. */
export function stateOf({ nodes }: Stage): Promise<string[][]> {
  return Promise.all(nodes.map(async ({ session }) => (await session.query(STATE)).rows.map(({ line }) => line)));
}
