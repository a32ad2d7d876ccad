// Finds the history whose database each connector or resource is about.
import { dirname } from 'node:path';
import { ancestry, isInside } from '../base/paths';
import type { Declared } from '../catalog/model/deployment';
import type { Consumer } from '../project/consumers/config-file';
import type { Plan } from '../project/plan';
import type { NodeContents } from '../replication/contents';

export interface Match<Owner extends Plan> {
  readonly plan: Owner;
  readonly contents: NodeContents;
}

/** A consumer that has no entry is matched with nothing. */
export function matchConsumers<Owner extends Plan>(
  consumers: readonly Consumer[],
  plans: readonly Owner[],
  contentsOf: (plan: Owner) => readonly NodeContents[],
): Map<Consumer, Match<Owner> & Pick<Declared, 'isLooseMatch'>> {
  const histories = consumers.length > 0 ? plans.filter(buildsDatabase) : [];
  const byFolder = new Map<string, Match<Owner>[]>();
  const within = (folder: string): Match<Owner>[] => {
    const found =
      byFolder.get(folder) ??
      histories
        .filter((plan) => plan.histories.some(({ scripts: [first] }) => first && isInside(folder, first.file.path)))
        .flatMap((plan) => contentsOf(plan).map((contents) => ({ plan, contents })));
    byFolder.set(folder, found);
    return found;
  };
  const matches = new Map<Consumer, Match<Owner> & Pick<Declared, 'isLooseMatch'>>();
  const resources = consumers.filter(({ kind }) => kind === 'publication');
  for (const consumer of new Set([...resources, ...consumers])) {
    const nearest = ancestry(dirname(consumer.file.path)).find((folder) => within(folder).length > 0);
    const publicationsOf = ({ contents }: Match<Owner>): string[] => [
      ...contents.publications,
      ...resources.flatMap((each) => (matches.get(each)?.contents === contents ? (each.publication ?? []) : [])),
    ];
    const candidates = nearest === undefined ? [] : within(nearest);
    const match = choose(consumer, candidates, publicationsOf);
    if (!match) continue;
    const isLooseMatch =
      match.plan.histories.every(({ folder }) => folder === undefined) &&
      !publicationsOf(match).includes(consumer.publication ?? '') &&
      candidates.some(({ plan }) => plan !== match.plan);
    matches.set(consumer, { ...match, isLooseMatch });
  }
  return matches;
}

function buildsDatabase({ histories }: Plan): boolean {
  return histories.some(
    ({ folder, scripts }) =>
      folder !== undefined ||
      scripts.some(({ traits }) => traits.createsTable || traits.createsPublication || traits.isCode),
  );
}

function choose<Candidate extends Match<Plan>>(
  consumer: Consumer,
  candidates: readonly Candidate[],
  publicationsOf: (candidate: Candidate) => string[],
): Candidate | undefined {
  const { publication } = consumer;
  const names = namesIn(consumer);
  const countOf = ({ contents }: Candidate): number =>
    names.filter((name) => contents.names.has(name) || contents.names.has(name.replace(/^[^.]*\./, '*.'))).length;
  const publishing = candidates.filter(
    (each) => publication !== undefined && publicationsOf(each).includes(publication),
  );
  const preferences: ((candidate: Candidate) => number | boolean)[] = [
    countOf,
    ({ contents }) => !contents.onlySubscribes,
    // A dump or a test's fixture restates the migrations.
    ({ plan }) => plan.histories.some(({ folder }) => folder !== undefined),
    (candidate) => isAddressed(consumer, candidate),
  ];
  const [best, rival] = preferences.reduce(keepBest, publishing.length > 0 ? publishing : candidates);
  if (!best || rival) return undefined;
  if (publishing.length > 0) return best;
  if (consumer.kind === 'subscription') return publicationsOf(best).length > 0 ? best : undefined;
  return names.length === 0 || countOf(best) > 0 ? best : undefined;
}

function keepBest<Item>(items: readonly Item[], scoreOf: (item: Item) => number | boolean): Item[] {
  const scores = items.map((item) => Number(scoreOf(item)));
  const top = scores.reduce((first, second) => Math.max(first, second), 0);
  return items.filter((_, at) => scores[at] === top);
}

/** Whether the config's host or database is the one by which the files know the node. */
function isAddressed(consumer: Consumer, { plan, contents: { node } }: Match<Plan>): boolean {
  if (consumer.kind === 'publication') return false;
  const { host = '', database } = consumer;
  return node === (plan.options.nodeOfHost(host) ?? host) || (database !== undefined && node.endsWith(`/${database}`));
}

/** In the form of `NodeContents.names`. Every database has the schema `public`, so that tells nothing. */
function namesIn(consumer: Consumer): string[] {
  const names: (string | undefined)[] = [];
  if (consumer.kind === 'connector') {
    for (const { literal, text } of consumer.list('table', 'include')?.patterns ?? [])
      names.push(literal ?? /^\w+\\?\./.exec(text)?.[0].replace('\\', ''));
    for (const { literal } of consumer.list('schema', 'include')?.patterns ?? []) names.push(literal && `${literal}.`);
  } else if (consumer.kind === 'publication') {
    for (const path of consumer.itemsOf('spec.target.objects')) {
      const [whole, schema, table] = ['tablesInSchema', 'table.schema', 'table.name'].map((key) =>
        consumer.settings.value(`${path}.${key}`),
      );
      names.push(whole ? `${whole}.` : table && (schema ? `${schema}.${table}` : table));
    }
  }
  return [...new Set(names.flatMap((name) => name?.toLowerCase() ?? []))].filter((name) => name !== 'public.');
}
