import { dirname } from 'node:path';
import { ancestry, isInside } from '../../base/paths';
import { touches } from '../../base/source';
import type { Catalog } from '../../catalog/model/catalog';
import type { ConfigFile, Consumer } from '../../project/consumers/config-file';
import type { Entry } from '../../project/consumers/entry';
import type { Topology } from '../../replication/topology';
import type { Review } from '../../review/workspace';

/** A place on a key or a value in the config of a connector or of an operator's resource. */
export interface ConfigPlace {
  readonly review: Review;
  readonly offset: number;
  readonly consumer: Consumer;
  /** The key as the consumer knows it, however the file spells it. */
  readonly key: string;
  readonly entry: Entry;
  readonly isOnKey: boolean;
  /** Undefined while the config is malformed. */
  readonly topology: Topology | undefined;
  /** The publisher that the consumer is matched with. */
  readonly catalog: Catalog | undefined;
}

export function placeIn(review: Review, { file, consumers }: ConfigFile, offset: number): ConfigPlace | undefined {
  const entries = consumers.flatMap((consumer) =>
    [...consumer.settings.entries].map(([key, entry]) => ({ consumer, key, entry })),
  );
  // An item of a list has no key of its own. A value that is being typed may be followed by spaces.
  const isOnKey = ({ key, contents }: Entry): boolean =>
    touches(key, offset) && key.end <= (contents?.whole.start ?? Infinity);
  const isOnValue = ({ span, contents }: Entry): boolean =>
    contents !== undefined &&
    (touches(span, offset) || (span.end < offset && /^[ \t]+$/.test(file.text.slice(span.end, offset))));
  const found = entries.findLast(({ entry }) => isOnKey(entry) || isOnValue(entry));
  if (!found) return undefined;
  const declarationIn = ({ deployment }: Topology): { node: string | undefined } | undefined =>
    deployment.declared.find(({ consumer }) => consumer === found.consumer);
  const topology = review.topologiesOf(file.path).find(declarationIn);
  const node = topology && declarationIn(topology)?.node;
  const catalog = node === undefined ? undefined : topology?.deployment.catalogs.get(node);
  return { ...found, review, offset, isOnKey: isOnKey(found.entry), topology, catalog };
}

/** The databases whose names the place may mean. A half-typed config matches no history, so then the nearest count. */
export function catalogsFor({ review, consumer, catalog }: ConfigPlace): Catalog[] {
  if (catalog) return [catalog];
  for (const folder of ancestry(dirname(consumer.file.path))) {
    const catalogs = review
      .topologiesAmong((path) => isInside(folder, path))
      .flatMap((topology) => topology.catalogs)
      .filter((each) => each.tables().some(({ created }) => created));
    if (catalogs.length > 0) return catalogs;
  }
  return [];
}
