import type { Span } from '../base/source';
import { topologiesAround } from '../review/sibling-topologies';
import type { Review } from '../review/workspace';
import { cursorAt } from './cursor';
import { creationOf, type Mention, mentionAt, mentions } from './objects';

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
  const isCreation = (span: Span | undefined): boolean =>
    created !== undefined && span?.file === created.file && span.start === created.start;
  // A sibling script has its own copy of a table.
  const isCopy = (other: Mention): boolean =>
    other.kind === mention.kind && other.node === mention.node && isCreation(creationOf(other)?.span);
  const found = topologiesAround(review, path).flatMap((topology) =>
    topology
      .derive(mentions)
      .filter((other) => (topology === cursor.topology ? other.object === mention.object : isCopy(other))),
  );
  const uses = [...found, mention].map(({ span }) => span).filter((span) => !isCreation(span));
  return distinctSpans(includeDefinition && created ? [created, ...uses] : uses);
}

/** A statement in a loop runs several times. */
export function distinctSpans(spans: readonly Span[]): Span[] {
  return [...new Map(spans.map((span) => [`${span.start} ${span.file.path}`, span])).values()];
}
