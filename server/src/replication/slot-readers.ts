import { groupBy } from '../base/collections';

/** What one look at a subscriber shows of a subscription. Connection strings may hold passwords, so none is read. */
export interface SlotClaim {
  readonly slot: string | null;
  /** Its tables or its worker's positions show that it reads another server. */
  readonly readsElsewhere: boolean;
  /** The publisher has one of its publications. */
  readonly sharesPublication: boolean;
  /** What its apply worker last received; null without a worker that a publisher has answered. */
  readonly position: number | null;
}

/**
 * By slot name, the one subscription that reads each of a publisher's slots. Two publishers can have slots of one name,
 * so of several claims the best is that with a shared publication, and then that whose position is nearest the slot's.
 */
export function slotReaders<Claim extends SlotClaim>(
  slots: readonly { readonly name: string; readonly position: number | null }[],
  claims: readonly Claim[],
): Map<string, Claim> {
  const bySlot = groupBy(
    claims.filter(({ readsElsewhere }) => !readsElsewhere),
    ({ slot }) => slot,
  );
  return new Map(
    slots.flatMap((slot) => {
      const distance = ({ position }: SlotClaim): number =>
        position === null ? Number.MAX_VALUE : Math.abs(position - (slot.position ?? 0));
      const best = bySlot
        .get(slot.name)
        ?.sort((a, b) => Number(b.sharesPublication) - Number(a.sharesPublication) || distance(a) - distance(b))[0];
      return best ? [[slot.name, best]] : [];
    }),
  );
}
