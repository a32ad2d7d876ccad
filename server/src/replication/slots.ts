import { type Publication, runsBefore, type Site } from '../catalog/model';
import type { Link } from './topology';

/** Where CREATE SUBSCRIPTION makes the slot itself. */
function ownSlotOf({ subscription: { created, options } }: Link): Site | undefined {
  return options.connect?.value === 'false' || options.create_slot?.value === 'false' ? undefined : created;
}

/** The publications that CREATE SUBSCRIPTION itself names. */
export function firstPublications({ subscription, publications }: Link): Publication[] {
  const names = subscription.publications.filter(({ site }) => site.step === subscription.created?.step);
  return publications.filter((publication) => names.some(({ name }) => name === publication.name));
}

/** Those that a subscription is created with, slot and all, before the publisher has ever had them. */
export function publicationsAfterSlot(link: Link): Publication[] {
  const slot = ownSlotOf(link);
  const { publisher } = link;
  if (!slot || !publisher) return [];
  return firstPublications(link).filter(({ name, created }) => {
    if (!created || created.step.history !== slot.step.history || !runsBefore(slot, created)) return false;
    // One that is dropped first may have been there all along.
    return !publisher.events.some((event) => event.kind === 'publication-gone' && event.name === name);
  });
}
