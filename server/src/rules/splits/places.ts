import { sqlName } from '../../catalog/catalog';
import type { Site, Table } from '../../catalog/model';
import type { Stream } from '../../replication/topology';
import { quoteName } from '../../sql/quote';
import type { Related, Report } from '../rule';

/** A statement's share in a finding. */
export interface Place extends Related {
  readonly site: Site;
}

/** Where the streams' publications get the table, and where their subscriptions name those publications. */
export function placesOf(streams: readonly Stream[]): Place[] {
  return streams.flatMap(({ link: { subscription }, sources }) =>
    sources.flatMap(({ publication, listing, filter, site }) => {
      const name = quoteName(publication.name);
      const filterSpan = filter && listing?.site === site ? listing.item.filter?.span : undefined;
      const message = filter ? `The filter of publication ${name}.` : `Publication ${name} has every row.`;
      const naming = subscription.publications.find((each) => each.name === publication.name)?.site;
      const reader = `Subscription ${quoteName(subscription.name)} reads ${name}.`;
      return [
        { site, span: filterSpan ?? site.span, message },
        ...(naming ? [{ site: naming, span: naming.span, message: reader }] : []),
      ];
    }),
  );
}

const MAX_RELATED = 16;

/** Puts a finding on the latest of its places, with the others as related locations. */
export function located(places: readonly Place[], table: Table): Pick<Report, 'at' | 'related' | 'object'> {
  const last = places.reduce((best, place) => (place.site.step.order >= best.site.step.order ? place : best));
  const others = places.filter((place) => place !== last).slice(0, MAX_RELATED);
  return {
    at: last.span,
    related: others.map(({ span, message }) => ({ span, message })),
    object: `table ${sqlName(table)}`,
  };
}

export function subscriptionName({ link }: Stream): string {
  return quoteName(link.subscription.name);
}

const MAX_NAMED = 3;

/** As in "a, b, c and 4 more". */
export function listOf(names: readonly string[]): string {
  const shown =
    names.length > MAX_NAMED + 1 ? [...names.slice(0, MAX_NAMED), `${names.length - MAX_NAMED} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1) ?? ''}` : shown.join('');
}
