import { displayName } from '../catalog/catalog';
import type { Coverage } from '../catalog/membership';
import { runsBefore, type Site, type Table } from '../catalog/model';
import type { Link } from '../replication/topology';
import { groupBy } from '../sql/groups';
import { quoteName } from '../sql/quote';
import type { Related } from './rule';

/** A statement's part in a hazard. One without a site is not in the files, and is passed over. */
export interface Cause {
  readonly site: Site | undefined;
  /** A sentence without its full stop. */
  readonly message: string;
  /** It only sets the scene, so it takes the blame only from causes in earlier files. */
  readonly isBackdrop?: boolean;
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
  const rivals = causes.filter(({ site }) => site.step.history === root.site.step.history);
  const later = (a: Placed, b: Placed): Placed => (b.site.step.order > a.site.step.order ? b : a);
  const fault = rivals.filter((cause) => !cause.isBackdrop || cause === root).reduce(later);
  const last = rivals.filter(({ site }) => site.span.file !== fault.site.span.file).reduce(later, fault);
  const related = [...groupBy(causes, ({ site }) => site.step).values()]
    .map(([first]) => first)
    .filter(({ site }) => site.step !== last.site.step)
    .sort((a, b) => a.site.step.order - b.site.step.order)
    .map(({ site, message }) => ({ span: site.span, message: `${message}.` }));
  return { site: last.site, related };
}

export function publishedCause({ site, publication, sentAs }: Coverage): Placed {
  return { site, message: `Publication ${quoteName(publication.name)} has ${displayName(sentAs)} from here on` };
}

export function actionsCause({ publication }: Coverage): Cause {
  return { site: publication.publish.source?.site, message: 'The published actions are set here' };
}

export function createdCause(table: Table, side = ''): Cause {
  return { site: table.created, message: `${displayName(table)} is created${side} here` };
}

export function identityCause(table: Table, side = ''): Cause {
  return { site: table.identity.site, message: `The replica identity of ${displayName(table)} is set${side} here` };
}

export function subscribedCause(link: Link | undefined, { publication }: Coverage): Cause {
  const site = link?.subscription.publications.find(({ name }) => name === publication.name)?.site;
  return { site, message: 'The subscription takes the publication here', isBackdrop: true };
}

/** The CREATE SUBSCRIPTION or refresh that runs after a fault, and so fails on it. */
export function fetchAfter({ subscription: { refreshed }, home }: Link, fault: Site): Site | undefined {
  return refreshed && runsBefore(fault, refreshed) && !home.isSnapshot ? refreshed : undefined;
}

export const ON_SUBSCRIBER = ' on the subscriber';
