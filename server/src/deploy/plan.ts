import type { Catalog } from '../catalog/model/catalog';
import type { Fix } from '../changes/fix';
import type { NodeCheck } from '../changes/psql-script';
import { subscriptionOids } from '../changes/remedies/subscriptions';
import type { Step } from '../changes/step';
import { quoteLiteral, quoteName } from '../postgres/quote';
import type { Topology } from '../replication/topology';
import { type Agenda, arrange, isOwnTask } from './arrangement';
import { type NewStatements, type SchemaChange, schemaChangeOf } from './change';
import { connectorNotes } from './connectors';
import type { PlanRemark } from './move';
import { obstaclesFor, unusableStatements } from './obstacles';
import { doingsOf } from './own-files';
import { onNode } from './pending';
import { subscriptionsOfSql } from './readers';
import { recopyProblems } from './repairs';
import { stepsOf } from './steps';

export interface DeployPlan {
  /** The paths of the new migrations that it deploys. */
  readonly files: readonly string[];
  /** Empty where there is a problem, since a part of a plan is not safe. */
  readonly steps: readonly Step[];
  /** What tells each node from any other database. */
  readonly checks: readonly NodeCheck[];
  /** The statements that cannot be planned. */
  readonly problems: readonly PlanRemark[];
  /** What the subscribers' own new files lack or must hold back. */
  readonly notes: readonly PlanRemark[];
  /** The steps that belong in the folder of a subscriber that has no new file. */
  readonly unwritten: readonly Step[];
}

export function joinPlans(plans: readonly DeployPlan[]): DeployPlan {
  const problems = plans.flatMap((plan) => plan.problems);
  const isRepeated = (step: Step, at: number): boolean =>
    plans
      .slice(0, at)
      .some(({ unwritten }) =>
        unwritten.some(
          ({ node, sql }) => node === step.node && sql === step.sql && !/^ALTER SUBSCRIPTION/.test(sql ?? ''),
        ),
      );
  // Several publishers may ask the same of the subscriber that they share.
  const once = (pick: (plan: DeployPlan) => readonly Step[]): Step[] =>
    problems.length > 0 ? [] : plans.flatMap((plan, at) => pick(plan).filter((step) => !isRepeated(step, at)));
  return {
    files: [...new Set(plans.flatMap(({ files }) => files))],
    steps: once(({ steps }) => steps),
    checks: [
      ...new Map(plans.flatMap(({ checks }) => checks).map((check) => [check.node + check.condition, check])).values(),
    ],
    problems,
    notes: plans.flatMap(({ notes }) => notes),
    unwritten: once(({ unwritten }) => unwritten),
  };
}

/** The steps that deploy the new statements of every node, those farthest upstream first. */
export function planDeploy(topology: Topology, news: NewStatements): DeployPlan {
  const plans: DeployPlan[] = [];
  let { pending } = news;
  for (const catalog of upstreamFirst(topology)) {
    if (onNode(pending, catalog).length === 0) continue;
    const change = schemaChangeOf(topology, catalog, { ...news, pending, assumesMembers: true });
    plans.push(planChange(topology, change));
    const done = [catalog.node, ...change.followers.map(({ mirror }) => mirror.reader.node)];
    pending = pending.filter(({ node }) => !done.includes(node));
  }
  return joinPlans(plans);
}

export function upstreamFirst({ catalogs, links }: Topology): Catalog[] {
  const countSenders = (catalog: Catalog): number => {
    const senders = new Set([catalog]);
    for (const each of senders)
      for (const { home, publisher } of links) if (home === each && publisher) senders.add(publisher);
    return senders.size + (catalog.publications.values().length > 0 ? 0 : 0.5);
  };
  return catalogs
    .filter(({ isSnapshot }) => !isSnapshot)
    .sort((first, second) => countSenders(first) - countSenders(second));
}

export function planChange(topology: Topology, change: SchemaChange): DeployPlan {
  const { timeline, followers } = change;
  const pending = [
    ...new Set([
      ...timeline.moments.map((moment) => moment.pending),
      ...followers.flatMap(({ mirror }) => mirror.ownPending),
    ]),
  ];
  const files = [...new Set(pending.map(({ script }) => script.file.path))];
  const arrangement = arrange(topology.deployment, change);
  const found = [
    ...unusableStatements(topology, pending),
    ...followers.flatMap(({ mirror, moves }) => [...obstaclesFor(topology, mirror, moves), ...recopyProblems(mirror)]),
    ...('rounds' in arrangement ? [] : [arrangement]),
  ];
  const problems = found.filter(
    ({ span, message }, at) => found.findIndex((other) => other.span === span && other.message === message) === at,
  );
  if (problems.length > 0 || !('rounds' in arrangement))
    return { files, steps: [], checks: [], problems, notes: [], unwritten: [] };

  const planned = stepsOf(change, arrangement);
  const hasFiles = ({ node }: Step): boolean =>
    followers.some(({ mirror }) => mirror.reader.node === node && mirror.ownPending.length > 0);
  const steps = planned.map(({ step }) => step);
  return {
    files,
    steps,
    checks: checksOf(change).filter((check) => steps.some(({ node }) => node === check.node)),
    problems,
    notes: [
      ...arrangement.agendas.flatMap(notesOn),
      ...disabledSubscriptions(change, steps),
      ...connectorNotes(topology, timeline),
    ],
    unwritten: planned.flatMap(({ step, isMigration }) => (isMigration && !hasFiles(step) ? step : [])),
  };
}

function notesOn({ follower, slots, heldBack }: Agenda): PlanRemark[] {
  const { reader, ownPending } = follower.mirror;
  const [first] = ownPending;
  const held = heldBack.map(({ span, message }) => ({
    span,
    message: `Hold this back. ${message} The steps take the place of its file.`,
  }));
  const lacking = slots.flat().flatMap((task) => (isOwnTask(task) || task.isRepair ? [] : task));
  if (!first || lacking.length === 0 || held.length > 0) return held;
  const message = `The new files of ${reader.node} lack SQL that ${doingsOf(lacking)}. The steps without a file have it.`;
  return [{ span: first.statement.span, message }];
}

function disabledSubscriptions({ followers }: SchemaChange, steps: readonly Step[]): PlanRemark[] {
  const links = steps.every(({ file }) => file) ? [] : followers.flatMap(({ mirror }) => mirror.reader.links);
  return links
    .filter(({ subscription }) => subscription.enabled === false)
    .map(({ subscription: { name, named } }) => ({
      span: named.span,
      message: `The files leave subscription ${quoteName(name)} disabled. The steps need it to be running.`,
    }));
}

function checksOf({ timeline, followers }: SchemaChange): NodeCheck[] {
  const { node } = timeline.catalog;
  const [publication] = timeline.publications;
  const own =
    publication === undefined
      ? []
      : [
          {
            node,
            condition: `EXISTS (SELECT FROM pg_publication WHERE pubname = ${quoteLiteral(publication)})`,
            otherwise: `it has no publication ${quoteName(publication)}`,
          },
        ];
  const others = followers.flatMap(({ mirror: { reader } }) => {
    const names = [...reader.publications];
    if (reader.links.length > 0 || names.length === 0) {
      return reader.links.map(({ subscription: { name } }) => ({
        node: reader.node,
        condition: `EXISTS (${subscriptionOids([name]).replace(/\s+/g, ' ')})`,
        otherwise: `it has no subscription ${quoteName(name)}`,
      }));
    }
    const condition = `EXISTS (SELECT ${subscriptionsOfSql(reader)})`;
    return { node: reader.node, condition, otherwise: "it has no subscription to the publisher's tables" };
  });
  return [...own, ...others];
}

/** A change's plan as the fix of a finding. There is none where it cannot be planned. */
export function planFix(topology: Topology, change: SchemaChange): Fix[] {
  const { steps, unwritten } = planChange(topology, change);
  // Files alone are no fix where a step has to be taken by hand.
  const isAllInFiles = steps.every(
    (step) => step.action === 'wait' || step.file !== undefined || unwritten.includes(step),
  );
  const forHistory = isAllInFiles ? unwritten.filter(({ node }) => topology.deployment.catalogs.has(node)) : [];
  return steps.length > 0
    ? [{ title: 'Deploy in steps', safety: 'unsafe', edits: [], migration: steps, forHistory }]
    : [];
}
