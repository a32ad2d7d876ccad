import { groupBy } from '../base/collections';
import { displayName } from '../catalog/model/catalog';
import type { PublishedTable } from '../catalog/model/membership';
import { runsBefore, type Site, type Table } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { Link } from '../replication/topology';
import type { Related } from './rule';

/** A statement's part in a hazard. One without a site is not in the files, and is passed over. */
export interface Cause {
  readonly site: Site | undefined;
  /** A sentence without its full stop. */
  readonly message: string;
  /** It only sets the scene, so it takes the blame only from causes in earlier files. */
  readonly isContext?: boolean;
  /** Nothing says which of two histories runs last, so the blame stays in that of the first such cause. */
  readonly isRoot?: boolean;
}

export interface Blame {
  readonly site: Site;
  readonly related: readonly Related[];
}

type Placed = Cause & { site: Site };

/** Blames the cause that ran last, or of those in one statement the first given. The others become related places. */
export function blame(known: Placed, ...others: Cause[]): Blame {
  const causes = [known, ...others].filter((cause): cause is Placed => cause.site !== undefined);
  const root = causes.find(({ isRoot }) => isRoot) ?? known;
  const rivals = causes.filter(({ site }) => site.execution.history === root.site.execution.history);
  const later = (a: Placed, b: Placed): Placed => (b.site.execution.order > a.site.execution.order ? b : a);
  const fault = rivals.filter((cause) => !cause.isContext || cause === root).reduce(later);
  const last = rivals.filter(({ site }) => site.span.file !== fault.site.span.file).reduce(later, fault);
  const related = [...groupBy(causes, ({ site }) => site.execution).values()]
    .map(([first]) => first)
    .filter(({ site }) => site.execution !== last.site.execution)
    .sort((a, b) => a.site.execution.order - b.site.execution.order)
    .map(({ site, message }) => ({ span: site.span, message: `${message}.` }));
  return { site: last.site, related };
}

export function publishedCause({ site, publication, sentAs }: PublishedTable): Placed {
  return { site, message: `Publication ${quoteName(publication.name)} has ${displayName(sentAs)} from here on` };
}

export function actionsCause({ publication }: PublishedTable): Cause {
  return { site: publication.publish.source?.site, message: 'The published actions are set here' };
}

export function createdCause(table: Table, side = ''): Cause {
  return { site: table.created, message: `${displayName(table)} is created${side} here` };
}

export function identityCause(table: Table, side = ''): Cause {
  return { site: table.identity.site, message: `The replica identity of ${displayName(table)} is set${side} here` };
}

export function subscribedCause(link: Link | undefined, { publication }: PublishedTable): Cause {
  const site = link?.subscription.publications.find(({ name }) => name === publication.name)?.site;
  return { site, message: 'The subscription takes the publication here', isContext: true };
}

/** The CREATE SUBSCRIPTION or refresh that runs after a fault, and so fails on it. */
export function fetchAfter({ subscription: { refreshed }, home }: Link, fault: Site): Site | undefined {
  return refreshed && runsBefore(fault, refreshed) && !home.isSnapshot ? refreshed : undefined;
}

export const ON_SUBSCRIBER = ' on the subscriber';
