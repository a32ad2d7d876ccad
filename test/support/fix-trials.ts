import pg from 'pg';
import type { Fix } from '../../server/src/changes/fix';
import { isLossy, runStep, type Step } from '../../server/src/changes/step';
import { auditDatabases } from '../../server/src/live/audit/audit';
import { namesConnector, namesOtherProduct } from '../../server/src/project/consumers/names';
import type { Finding } from '../../server/src/review/finding';
import { stepsOfFixes } from '../../server/src/review/fix-steps';
import { reviewText } from '../../server/src/review/workspace';
import { RULES } from '../../server/src/rules';
import { type Case, CASES } from './cases';
import { follow, type Followed, type FollowOptions } from './follow';
import { subscriptionsOf } from './follow/streams';
import { onStage, type Servers, type Stage, statementsOf } from './stage';

/** One fix of a script that runs, with the best fix of each of its other problems. */
export interface FixTrial extends Pick<Case, 'name' | 'sql' | 'probes'> {
  version: number;
  rule: string;
  title: string;
  steps: Step[];
  /** The rules of a script's findings that these steps only prevent from doing harm. */
  prevented: string[];
}

/** The plans that these rules offer are followed where plans are tested. */
export const isAboutDeploy = (rule: string) => rule.startsWith('deploy-');

/** A stage keeps nodes on different servers only if one is called publisher. */
const staged = (sql: string) => sql.replace(/\beast\b/g, 'publisher');

const EXAMPLES = RULES.flatMap(({ id, page: { example } }) =>
  example && !example.language
    ? { name: `pages/${id}`, sql: staged(example.bad), probes: [], versions: [example.version ?? 18], outcome: '' }
    : [],
);

/** Once these have struck, only a new copy helps. */
const PREVENTED = ['filter-abs-overflow', 'filter-can-fail', 'split-truncate'];

/** Every fix with steps that the cases and the rules' pages give on a version. */
export function fixTrials(version: number, isWanted: (versions: number[]) => boolean = () => true): FixTrial[] {
  const scripts = [...CASES, ...EXAMPLES].filter(
    ({ versions, outcome }) => versions.includes(version) && isWanted(versions) && outcome !== 'rejected',
  );
  return scripts.flatMap(({ name, sql, probes }) => {
    const findings = reviewText(sql, { pgVersion: version }).findings.filter(({ rule }) => !isAboutDeploy(rule));
    const offers = new Map(findings.map((finding) => [finding, finding.fixes().filter(({ migration }) => migration)]));
    const choices = new Map([...offers].flatMap(([{ rule }, fixes]) => fixes.map(({ title }) => [title, rule])));
    return [...choices].map(([title, rule]) => {
      const chosen = ([{ severity }, fixes]: [Finding, Fix[]]) =>
        fixes.find((fix) => fix.title === title) ?? (severity === 'info' ? [] : fixes.slice(0, 1));
      const steps = stepsOfFixes([...offers].flatMap(chosen));
      const copiesAgain = steps.some(({ why }) => why.startsWith('Destroys'));
      const prevented = copiesAgain ? [] : PREVENTED.filter((id) => findings.some((each) => each.rule === id));
      return { name, sql, probes, version, rule, title, steps, prevented };
    });
  });
}

/** Each script on the newest version that it holds for. */
export function everyFixTrial(): FixTrial[] {
  return [18, 17, 16, 15, 14].flatMap((version) => fixTrials(version, (versions) => Math.max(...versions) === version));
}

/** Lets the fault do its harm, follows the steps, and requires that an audit then finds no new problem, nor the old one. */
export function followFix(servers: Servers, trial: FixTrial): Promise<Followed> {
  const { sql, rule, steps, probes, prevented } = trial;
  return onStage(servers, '', async (stage) => {
    await applySettling(stage, sql);
    for (const probe of prevented.length > 0 ? [] : probes)
      await (await stage.node(probe.node)).session.query(probe.sql).catch(unlessRefused);
    await stage.settle();

    const ending = await assumedSubscriber(stage, trial);
    // Ordinary rows would strike such a filter at once, so the application starts after the steps.
    const startsLate = prevented.includes('filter-can-fail');
    if (startsLate) ending.push({ action: 'resume', node: 'publisher', why: 'Every table.' });
    const followed = await follow(stage.databases, [...steps, ...ending], {
      startsBroken: true,
      writeOn: startsLate ? [] : undefined,
      findings: () => problemsOn(stage, servers),
      ...workloadFor(trial),
    });
    if ((await problemsOn(stage, servers)).includes(rule)) throw new Error(`An audit still finds ${rule}.`);
    return followed;
  });
}

/** Each first copy ends before the script goes on, so that later statements meet a subscriber with rows. */
export async function applySettling(stage: Stage, script: string): Promise<void> {
  const statements = statementsOf(script);
  for (const { node } of statements) await stage.node(node);
  let isInBlock = false;
  for (const { node, sql } of statements) {
    await stage.apply(`-- replint-node ${node}\n${sql}`);
    isInBlock = /^BEGIN/i.test(sql) || (isInBlock && !/^(?:COMMIT|ROLLBACK);?$/i.test(sql));
    if (/^CREATE SUBSCRIPTION/i.test(sql) && !isInBlock) await stage.settle();
  }
}

function unlessRefused(error: unknown): void {
  if (!(error instanceof pg.DatabaseError)) throw error;
}

/** Where no subscription is left, a subscriber that runs the same files and steps, and then reads every publication. */
async function assumedSubscriber(stage: Stage, { sql, steps, title }: FixTrial): Promise<Step[]> {
  for (const node of stage.nodes) if ((await subscriptionsOf(node)).length > 0) return [];
  const isDescribed = 'subscriber' in stage.databases;
  const { session } = await stage.node('subscriber');
  if (!isDescribed) {
    const own = title.includes('not generated') ? sql.replace(/ GENERATED ALWAYS AS \(.*\) STORED/g, '') : sql;
    const mirrored = steps.filter(({ node }) => node === 'publisher').map((step) => step.sql ?? '');
    await stage.apply(
      `-- replint-node subscriber\n${[own.replace(/^-- replint-node.*/gm, ''), ...mirrored].join('\n;')}`,
    );
  }
  for (const name of await publicationsOn(session)) await session.query(`DROP PUBLICATION ${name}`);
  const tables = await session.query(
    `SELECT string_agg(oid::regclass::text, ', ') AS names FROM pg_class WHERE relkind = 'r' AND oid >= 16384`,
  );
  await session.query(`TRUNCATE ${tables.rows[0].names}`);
  const publications = await publicationsOn((await stage.node('publisher')).session);
  const subscribe = `CREATE SUBSCRIPTION assumed CONNECTION 'host=publisher' PUBLICATION ${publications.join(', ')};`;
  return [runStep('subscriber', subscribe, 'The assumed subscriber.')];
}

/**
 * The application keeps to what the steps ask of it: a key that the publisher is to enforce, or no more updates. A table that
 * the steps retire is written to, and not compared.
 */
function workloadFor({ steps, sql }: FixTrial): FollowOptions {
  const onPublisher = steps
    .filter(({ node }) => node.startsWith('publisher'))
    .map((step) => step.sql)
    .join('\n');
  const keys = onPublisher.matchAll(/(?:PRIMARY KEY|UNIQUE INDEX .*) \((.*)\);|COLUMN (\S+) SET NOT NULL/g);
  const stopsUpdates = steps.some((step) => isLossy(step) && /publish = '(?!.*update)/.test(step.sql ?? ''));
  // A script's own index on an expression would refuse long values, whatever the fix.
  const indexed = [...sql.matchAll(/^CREATE INDEX .*?\(.*\((\w+)\)/gm)].map((match) => match[1]!);
  const retired = [...onPublisher.matchAll(/^ALTER PUBLICATION \S+ DROP TABLE (\S+);/gm)].map((match) => match[1]!);
  return {
    ignoreTables: retired,
    alsoWrites: retired.length > 0 ? retired.map((table) => `INSERT INTO ${table} VALUES (:n)`) : undefined,
    keyColumns: [...indexed, ...[...keys].flatMap(([, list, column]) => (list ?? column!).split(', '))],
    actions: stopsUpdates ? ['insert'] : undefined,
  };
}

async function problemsOn(stage: Stage, servers: Servers): Promise<string[]> {
  const databases = Object.entries(stage.databases).map(([node, { cluster, database }]) => ({
    node,
    role: cluster === servers.publishers ? ('publisher' as const) : ('subscriber' as const),
    target: { text: cluster.url(database) },
  }));
  const publications = await publicationsOn((await stage.node('publisher')).session);
  const { findings, serverFindings } = await auditDatabases(databases);
  // A connector looks no rows up, unlike the subscriber that stands in for it.
  const isForConnector = ({ rule }: Finding) =>
    rule === 'identity-full-no-index' && publications.some((name) => namesConnector(name) || namesOtherProduct(name));
  return findings
    .filter((each) => each.severity !== 'info' && !serverFindings.includes(each) && !isForConnector(each))
    .map(({ rule }) => rule);
}

async function publicationsOn(session: pg.Client): Promise<string[]> {
  return (await session.query('SELECT quote_ident(pubname) AS name FROM pg_publication')).rows.map(({ name }) => name);
}
