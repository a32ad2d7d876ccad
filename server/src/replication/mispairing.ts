import { listOf } from '../base/wording';
import { quoteName } from '../postgres/quote';

/** What one look at a database shows of its part in replication. */
export interface SideNames {
  readonly database: string;
  readonly publications: readonly string[];
  /** The slots of the whole server. A physical one has no database. */
  readonly slots: readonly { readonly name: string; readonly database: string | null }[];
  readonly subscriptions: readonly SubscriptionNames[];
  /** The server's other databases that have subscriptions. */
  readonly otherDatabases: readonly string[];
}

interface SubscriptionNames {
  readonly slot: string | null;
  readonly publications: readonly string[];
  /** Its tables or its worker's positions show that it reads neither of the two databases. */
  readonly readsElsewhere?: boolean;
}

export interface Mispairing {
  readonly id: 'sides-swapped' | 'not-a-pair';
  readonly text: string;
}

/** Why the subscriber does not read the publisher; undefined if it may. */
export function mispairing({
  publisher,
  subscriber,
}: Record<'publisher' | 'subscriber', SideNames>): Mispairing | undefined {
  if (mayRead(subscriber, publisher)) return undefined;
  if (mayRead(publisher, subscriber)) {
    return {
      id: 'sides-swapped',
      text: 'The two sides are swapped: the database given as the publisher subscribes to the other. Are the connections the wrong way round?',
    };
  }
  return { id: 'not-a-pair', text: `The two databases are not a pair: ${causeOf(publisher, subscriber)}` };
}

/** A subscription whose slot is nowhere on the server may have lost it, so then its publications decide. */
function mayRead({ subscriptions }: SideNames, source: SideNames): boolean {
  return subscriptions.some(({ slot, publications, readsElsewhere }) => {
    const found = source.slots.find(({ name }) => name === slot);
    const sharesPublication = publications.some((name) => source.publications.includes(name));
    return !readsElsewhere && (found ? found.database === source.database : sharesPublication);
  });
}

function causeOf(publisher: SideNames, { database, subscriptions, otherDatabases }: SideNames): string {
  if (subscriptions.length === 0) {
    const hint = otherDatabases.length > 0 ? ` Its server has some in ${listOf(otherDatabases.map(quoteName))}.` : '';
    return `database ${quoteName(database)} of the subscriber has no subscription.${hint}`;
  }
  const wanted = new Set(subscriptions.map(({ slot }) => slot));
  const home = publisher.slots.find((slot) => wanted.has(slot.name) && slot.database !== publisher.database)?.database;
  const hint = home ? ` The publisher's server has its slot in database ${quoteName(home)}.` : '';
  return `no subscription of the subscriber reads database ${quoteName(publisher.database)} of this publisher.${hint}`;
}
