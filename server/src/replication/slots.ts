import { type Publication, runsBefore, type Site } from '../catalog/model/objects';
import type { Link } from './topology';

/** The CREATE SUBSCRIPTION statement, if it makes the slot itself. */
function ownSlotOf({ subscription: { created, options } }: Link): Site | undefined {
  return options.connect?.value === 'false' || options.create_slot?.value === 'false' ? undefined : created;
}

/** The publications that CREATE SUBSCRIPTION itself names. */
export function firstPublications({ subscription, publications }: Link): Publication[] {
  const names = subscription.publications.filter(({ site }) => site.execution === subscription.created?.execution);
  return publications.filter((publication) => names.some(({ name }) => name === publication.name));
}

/** Publications that did not exist yet when the subscription created its slot. */
export function publicationsAfterSlot(link: Link): Publication[] {
  const slot = ownSlotOf(link);
  const { publisher } = link;
  if (!slot || !publisher) return [];
  return firstPublications(link).filter(({ name, created }) => {
    if (!created || created.execution.history !== slot.execution.history || !runsBefore(slot, created)) return false;
    // One that is dropped first may have been there all along.
    return !publisher.events.some((event) => event.kind === 'publication-gone' && event.name === name);
  });
}
