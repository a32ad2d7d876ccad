import type { Site, Table } from '../../catalog/model/objects';
import { quoteName } from '../../postgres/quote';
import type { TableFlow } from '../../replication/topology';
import type { Related, Report } from '../rule';
import { tableObject } from '../wording';

/** A statement's share in a finding. */
export interface SplitSite extends Related {
  readonly site: Site;
}

/** Where the streams' publications get the table, and where their subscriptions name those publications. */
export function placesOf(flows: readonly TableFlow[]): SplitSite[] {
  return flows.flatMap(({ link: { subscription }, sources }) =>
    sources.flatMap(({ publication, publicationTable, filter, site }) => {
      const name = quoteName(publication.name);
      const filterSpan = filter && publicationTable?.site === site ? publicationTable.item.filter?.span : undefined;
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
export function located(places: readonly SplitSite[], table: Table): Pick<Report, 'at' | 'related' | 'object'> {
  const last = places.reduce((best, place) => (place.site.execution.order >= best.site.execution.order ? place : best));
  const others = places.filter((place) => place !== last).slice(0, MAX_RELATED);
  return {
    at: last.span,
    related: others.map(({ span, message }) => ({ span, message })),
    object: tableObject(table),
  };
}

export function subscriptionName({ link }: TableFlow): string {
  return quoteName(link.subscription.name);
}
