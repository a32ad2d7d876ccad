import type { Review } from '../review/workspace';
import type { Span } from '../sql/source';
import { cursorAt } from './cursor';
import { creationOf, mentionAt, mentions } from './objects';

/** Where the publication, subscription, table, column or index at the cursor is created. */
export function definition(review: Review, path: string, offset: number): Span[] {
  const cursor = cursorAt(review, path, offset);
  const mention = cursor && mentionAt(cursor);
  const site = mention && creationOf(mention);
  return site ? [site.span] : [];
}

/** Every name that means the same object, whatever it was called at the time. */
export function references(review: Review, path: string, offset: number, includeDefinition: boolean): Span[] {
  const cursor = cursorAt(review, path, offset);
  const mention = cursor && mentionAt(cursor);
  if (!cursor?.topology || !mention) return [];
  const created = creationOf(mention)?.span;
  const isCreation = (span: Span): boolean => span.file === created?.file && span.start === created.start;
  const uses = [...cursor.topology.derive(mentions).filter(({ object }) => object === mention.object), mention]
    .map(({ span }) => span)
    .filter((span) => !isCreation(span));
  return distinctSpans(includeDefinition && created ? [created, ...uses] : uses);
}

/** A statement in a loop runs several times. */
export function distinctSpans(spans: readonly Span[]): Span[] {
  return [...new Map(spans.map((span) => [`${span.start} ${span.file.path}`, span])).values()];
}
