import type { Declared } from '../catalog/model/deployment';
import type { Consumer } from '../project/consumers/config-file';

const CREATION_KEYS =
  /^(?:publication\.|publish\.|skipped\.operations|replica\.identity\.|spec\.(?:target|parameters|publicationName))/;
const CAPTURE_KEYS = /^(?:(?:schema|table)\.(?:\w+\.list|\w+list)|signal\.data\.collection)$/;

/**
 * Copies of a config for two environments may each do something else to one publication, and never meet on a server.
 * This gives sets whose members can share a database. Each consumer is in at least one, and nearly always there is one.
 */
export function alternativesAmong(declared: readonly Declared[]): Declared[][] {
  const described = declared.map((each) => ({ each, object: objectOf(each), effect: effectOf(each.consumer) }));
  type Described = (typeof described)[number];
  const areRivals = (first: Described, second: Described): boolean =>
    first.object === second.object && first.effect !== second.effect && !shareDatabase(first.each, second.each);
  const sets: Declared[][] = [];
  const left = new Set(described);
  do {
    const chosen = new Set<Described>();
    for (const candidate of new Set([...left, ...described]))
      if (![...chosen].some((other) => areRivals(candidate, other))) chosen.add(candidate);
    for (const member of chosen) left.delete(member);
    sets.push(described.filter((member) => chosen.has(member)).map(({ each }) => each));
  } while (left.size > 0);
  return sets;
}

/** What the consumer's SQL creates or changes. */
function objectOf({ consumer, node }: Declared): string | Consumer {
  const name = consumer.kind === 'subscription' ? consumer.name : consumer.publication;
  const home = consumer.kind === 'subscription' ? consumer.node : node;
  return name === undefined || home === undefined ? consumer : JSON.stringify([consumer.kind, home, name]);
}

function effectOf(consumer: Consumer): string {
  const isFiltered = consumer.kind === 'connector' && consumer.mode === 'filtered';
  const counted = [...consumer.settings.entries].filter(
    ([key]) => CREATION_KEYS.test(key) || (isFiltered && CAPTURE_KEYS.test(key)),
  );
  return JSON.stringify([consumer.settings.isOpen, ...counted.map(([key, { value }]) => `${key}=${value}`).sort()]);
}

function shareDatabase({ consumer, companions }: Declared, other: Declared): boolean {
  const companion = companions.find((each) => each === other.consumer);
  return consumer.kind === 'connector' && consumer.database !== undefined && companion?.database === consumer.database;
}
