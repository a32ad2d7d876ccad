import { basename, dirname, extname } from 'node:path';
import { migrationFiles } from '../changes/migration-files';
import type { Script } from '../project/plan';
import type { NewMigration } from '../project/tools/tools';
import type { Topology } from '../replication/topology';
import { tokenize } from '../sql/lexer';
import { onNode, pendingIn } from './pending';
import { type DeployPlan, joinPlans, planDeploy, upstreamFirst } from './plan';
import { timelineOf } from './timeline';

export { planMarkdown, planText, remarkLines, shownSteps } from './report';
export type { PlanRemark } from './move';
export { type DeployPlan, joinPlans } from './plan';

/** The plan for these new files, on whichever nodes they run. */
export function planFiles(topology: Topology, isNew: (path: string) => boolean): DeployPlan {
  const pending = pendingIn(topology.deployment, ({ file }) => isNew(file.path));
  return planDeploy(topology, { pending, isGuess: false });
}

/** What happened to the files since the commit that is deployed. */
interface FileChanges {
  readonly added: ReadonlySet<string>;
  readonly edited: ReadonlySet<string>;
  readonly formerTexts: ReadonlyMap<string, string | undefined>;
}

/** The plan for the migrations that were added. One that was edited does not run again, unless its tool repeats it. */
export function planChanges(topology: Topology, { added, edited, formerTexts }: FileChanges): DeployPlan {
  const files = topology.deployment.plan.histories.flatMap(({ folder, scripts }) =>
    folder === undefined ? [] : scripts.map(({ file }) => file),
  );
  const wordsOf = (text = ''): string =>
    JSON.stringify(tokenize(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')).map(({ value }) => value));
  const changed = files.filter(
    ({ path, text }) => edited.has(path) && wordsOf(text) !== wordsOf(formerTexts.get(path)),
  );
  const stuck = changed.filter(({ path }) => !REPEATABLE.test(basename(path)));
  const plan = planFiles(
    topology,
    (path) =>
      (added.has(path) && files.some((file) => file.path === path)) || changed.some((file) => file.path === path),
  );
  if (stuck.length === 0) return plan;
  const message =
    'This migration was edited after that commit, and a database that has run it does not run it again. Put the change in a new one.';
  return joinPlans([
    { ...plan, notes: [], problems: stuck.map((file) => ({ span: { file, start: 0, end: 0 }, message })) },
  ]);
}

const REPEATABLE = /^R__/;

/** The plan for a migration and all that follow it in its history. */
export function planFrom(topology: Topology, path: string): DeployPlan {
  const scripts = scriptsFrom(topology, path);
  return planDeploy(topology, {
    pending: pendingIn(topology.deployment, (script) => scripts.includes(script)),
    isGuess: true,
  });
}

/** The plan for the newest migration of each publisher that no other feeds. */
export function planNewest(topology: Topology): DeployPlan {
  const { deployment, links } = topology;
  const [top] = upstreamFirst(topology);
  const isFed = (node: string): boolean =>
    node !== top?.node && links.some(({ home, publisher }) => home.node === node && publisher && publisher !== home);
  const newest = deployment.plan.histories
    .filter(
      ({ node }) => !isFed(node) && (node === top?.node || deployment.catalogs.get(node)?.publications.values().length),
    )
    .flatMap(({ scripts }) => scripts.filter(({ file }) => deployment.plan.options.isNew(file)));
  return planDeploy(topology, { pending: pendingIn(deployment, (script) => newest.includes(script)), isGuess: true });
}

function scriptsFrom({ deployment }: Topology, path: string): Script[] {
  return deployment.plan.histories.flatMap(({ scripts, folder }) => {
    const at = folder === undefined ? -1 : scripts.findIndex(({ file }) => file.path === path);
    return at < 0 ? [] : scripts.slice(at);
  });
}

/** Whether a migration changes a published table, its rows, a type of its columns, or whether it is published. */
export function touchesPublishedTable(topology: Topology, path: string): boolean {
  const { deployment, catalogs } = topology;
  const scripts = scriptsFrom(topology, path);
  const pending = pendingIn(deployment, (script) => scripts.includes(script));
  return catalogs.some((catalog) => {
    if (catalog.publications.values().length === 0 || onNode(pending, catalog).length === 0) return false;
    const { moments, publications } = timelineOf(deployment, catalog, onNode(pending, catalog));
    const isRunning = (name: string): boolean =>
      publications.has(name) || catalog.publications.get(name)?.created === undefined;
    return moments
      .filter((moment) => moment.pending.script === scripts[0])
      .flatMap(({ before, after }) => [...before.values(), ...after.values()])
      .some(({ sendings }) => sendings.some(({ publication }) => isRunning(publication)));
  });
}

/** What the plan has a subscriber run, as migrations for its folder's tool. None for one that has new files or no folder. */
export function subscriberFiles(topology: Topology, { files, unwritten }: DeployPlan, now: Date): NewMigration[] {
  const { histories } = topology.deployment.plan;
  const [path = ''] = files;
  const near = histories.flatMap(({ scripts }) => scripts).find(({ file }) => file.path === path)?.file;
  const steps = unwritten.filter(({ node }) => topology.deployment.catalogs.has(node));
  return near ? migrationFiles(topology, near, titleOf(path), steps, now) : [];
}

/** The words of a migration's name, without its version. */
function titleOf(path: string): string {
  const name = basename(path, extname(path));
  const telling = /^(?:migration|up)$/i.test(name) ? basename(dirname(path)) : name;
  return telling.replace(/^[A-Za-z]?[\d._-]*\d[._-]*|\.up$/g, '') || 'follow publisher';
}
