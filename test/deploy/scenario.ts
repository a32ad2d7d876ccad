import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type DeployPlan, joinPlans, planFiles, planNewest } from '../../server/src/deploy';
import { reviewFiles } from '../../server/src/review/workspace';
import { follow, type FollowOptions } from '../support/follow';
import { flowsOf } from '../support/follow/rows';
import { type OpenDatabase, subscriptionsAmong } from '../support/follow/streams';
import { onStage, type Servers } from '../support/stage';

/** A running stream, and a change to deploy across it. */
export interface Scenario {
  /** Runs on every node. */
  schema: string;
  /** Then on the publisher, which must end up with the publication `feed`. */
  publisher: string;
  /** What each other node runs after the schema, in the order of the nodes. By default one subscribes to `feed`. */
  subscribers?: Record<string, string>;
  /** The publisher's new migrations. */
  change: string | string[];
  /** The new migrations of the node `subscriber`. */
  own?: string[];
  /** The repository holds the publisher's folder alone. */
  hidesSubscribers?: boolean;
  /** Whether the change leaves no way without a pause. */
  pauses?: boolean;
  workload?: FollowOptions;
}

export const subscribe = (name = 'sub', host = 'publisher', publication = 'feed') =>
  `CREATE SUBSCRIPTION ${name} CONNECTION 'host=${host}' PUBLICATION ${publication};`;

const subscribersOf = ({ subscribers = { subscriber: subscribe() } }: Scenario) => Object.entries(subscribers);

export function filesOf(scenario: Scenario): Record<string, string> {
  const { schema, publisher, change, own = [], hidesSubscribers } = scenario;
  const nodes = [['publisher', publisher], ...(hidesSubscribers ? [] : subscribersOf(scenario))] as const;
  const added = (node: string, texts: string[]) => texts.map((text, at) => [`/repo/${node}/00${at + 3}_new.sql`, text]);
  const config = { nodes: Object.fromEntries(nodes.map(([node]) => [node, { files: [`${node}/*.sql`] }])) };
  return Object.fromEntries([
    ...(nodes.length > 2 ? [['/repo/replint.json', JSON.stringify(config)]] : []),
    ...nodes.flatMap(([node, text]) => [
      [`/repo/${node}/001_schema.sql`, schema],
      [`/repo/${node}/002_stream.sql`, text],
    ]),
    ...added('publisher', [change].flat()),
    ...added('subscriber', own),
  ]);
}

export const isNewPath = (path: string) => path.endsWith('_new.sql');

/** The plan for the new files, or with `guess` for the newest migration. */
export function planOf(scenario: Scenario, { guess = false, pgVersion = 17 } = {}): DeployPlan {
  const { topologies, failures } = reviewFiles(filesOf(scenario), { pgVersion });
  expect(failures).toEqual([]);
  return joinPlans(topologies.map((topology) => (guess ? planNewest(topology) : planFiles(topology, isNewPath))));
}

/** One line a step, without the SQL of waits. */
export function outline({ steps }: Pick<DeployPlan, 'steps'>): string[] {
  return steps.map(({ action, node, sql, file }) =>
    action === 'run' ? `${node}: ${file?.split('/').at(-1) ?? sql?.replace(/\s+/g, ' ')}` : action,
  );
}

export function onRunningStream<T>(
  servers: Servers,
  scenario: Scenario,
  work: (nodes: Record<string, OpenDatabase>) => Promise<T>,
) {
  const parts: [string, string][] = [['publisher', scenario.publisher], ...subscribersOf(scenario)];
  // A subscription cannot make its slot on its own cluster, so the end of a chain shares the publisher's.
  const staged = parts.map(([node, text]) => ({
    node,
    text,
    name: text.includes('host=subscriber') ? `publisher_${node}` : node,
  }));
  const script = staged.map(({ name, text }) => `-- replint-node ${name}\n${scenario.schema}\n${text}`).join('\n');
  return onStage(servers, script, ({ databases }) =>
    work(Object.fromEntries(staged.map(({ node, name }) => [node, databases[name]!]))),
  );
}

/** Plans a scenario and follows the plan. The rows must end equal, and so must the columns, types and NOT NULLs. */
export async function deploy(servers: Servers, scenario: Scenario, lagging: boolean): Promise<DeployPlan> {
  const plan = planOf(scenario, { pgVersion: servers.publishers.version });
  expect(plan.problems.map(({ message }) => message)).toEqual([]);
  await onRunningStream(servers, scenario, async (nodes) => {
    await follow(nodes, plan.steps, { alsoWrites: [], ...scenario.workload, lagging });
    await expectSameColumns(nodes);
  });
  return plan;
}

export async function expectSameColumns(nodes: Record<string, OpenDatabase>): Promise<void> {
  for (const { publisher, subscriber, table, columns } of await flowsOf(
    await subscriptionsAmong(Object.values(nodes)),
  )) {
    const [sent, received] = [await columnsOf(publisher, table), await columnsOf(subscriber, table)];
    const isListed = ({ name, isGenerated }: (typeof sent)[number]) => isGenerated || columns?.includes(name) !== false;
    const hasList = !sent.every(isListed);
    expect(
      received.filter((column) => !hasList || isListed(column)).map(({ line }) => line),
      table,
    ).toEqual(sent.filter(isListed).map(({ line }) => line));
  }
}

async function columnsOf({ session }: OpenDatabase, table: string) {
  const { rows } = await session.query<{ name: string; isGenerated: boolean; line: string }>(
    `SELECT attname AS name, attgenerated <> '' AS "isGenerated",
       concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull,
         (SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = atttypid)) AS line
     FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY 1`,
    [table],
  );
  return rows;
}

const FOLDER = join(import.meta.dirname, 'cases');

/** Changes with a plan that is known to hold. Ours may pause writes only where that one does. */
export const CASES: [name: string, Scenario][] = readdirSync(FOLDER).map((name) => {
  const text = readFileSync(join(FOLDER, name), 'utf8');
  const part = (title: string) => text.split(`-- part: ${title}\n`)[1]!.split('-- part:')[0]!;
  const writes = [...text.matchAll(/^-- write: (.*)$/gm)].map((match) => match[1]!);
  const [schema, publisher, change] = [part('schema'), part('publisher'), part('change')];
  const pauses = part('plan').includes('-- step: pause');
  return [name.replace('.sql', ''), { schema, publisher, change, pauses, workload: { writes } }];
});
