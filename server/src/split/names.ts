import type { Table } from '../catalog/model/objects';
import type { Topology } from '../replication/topology';

/** One way of a split. */
export interface Way {
  readonly publication: string;
  readonly subscription: string;
  readonly slot: string;
}

// A name has 63 bytes, and the suffixes need room.
const STEM_LENGTH = 48;

/** Valid slot names that no publication, subscription or slot of the project has, or ever had. */
export function nameWays(topology: Topology, table: Table, ways: number, alsoTaken: readonly string[]): Way[] {
  const taken = new Set([...alsoTaken, ...namesInUse(topology)]);
  const words = table.schema.name === 'public' ? table.name : `${table.schema.name} ${table.name}`;
  const plain =
    words
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('_') ?? '';
  const stem = (/^[a-z]/.test(plain) ? plain : `t${plain}`).slice(0, STEM_LENGTH);
  for (let attempt = 1; ; attempt++) {
    const prefix = attempt === 1 ? stem : `${stem}_v${attempt}`;
    const named = Array.from({ length: ways }, (_, at) => ({
      publication: `${prefix}_pub_${at}`,
      subscription: `${prefix}_sub_${at}`,
      slot: `${prefix}_sub_${at}`,
    }));
    if (!named.some(({ publication, subscription }) => taken.has(publication) || taken.has(subscription))) return named;
  }
}

function namesInUse({ catalogs }: Topology): string[] {
  return catalogs.flatMap(({ publications, subscriptions, events }) => {
    const dropped = events.flatMap((event) => (event.kind === 'subscription-dropped' ? event.subscription : []));
    const held = [...subscriptions.values(), ...dropped].flatMap(({ slot, detachedSlot, publications: read }) => [
      slot,
      detachedSlot?.name,
      ...read.map(({ name }) => name),
    ]);
    const slots = events.map((event) => (event.kind === 'slot-created' ? event.slot : undefined));
    return [...publications.slots.keys(), ...subscriptions.slots.keys(), ...held, ...slots].flatMap(
      (name) => name ?? [],
    );
  });
}
