import type { Span } from '../base/source';
import { topologiesAround } from '../review/sibling-topologies';
import type { Review } from '../review/workspace';
import { candidatesFor, mentionsBy, mentionsInConfigs, nameAt } from './configs/names';
import { catalogsFor, placeIn } from './configs/place';
import { type Cursor, cursorAt } from './cursor';
import { creationOf, type Mention, mentionAt, mentions } from './objects';

/** Where the publication, subscription, table, column or index at the cursor is created. */
export function definition(review: Review, path: string, offset: number): Span[] {
  const cursor = cursorAt(review, path, offset);
  return distinctSpans((cursor ? mentionsAt(cursor) : []).flatMap((mention) => creationOf(mention)?.span ?? []));
}

/** A name in SQL means one object, and a pattern in a connector's list any number. */
function mentionsAt(cursor: Cursor): Mention[] {
  const { review, file, offset } = cursor;
  const config = review.configOf(file.path);
  if (!config) return [mentionAt(cursor) ?? []].flat();
  const place = placeIn(review, config, offset);
  const written = place && nameAt(place);
  if (!written) return [];
  return catalogsFor(place).flatMap((catalog) =>
    mentionsBy(written, candidatesFor(place.consumer, place.key, catalog), catalog),
  );
}

/** Every name that means the same object, whatever it was called at the time. */
export function references(review: Review, path: string, offset: number, includeDefinition: boolean): Span[] {
  const cursor = cursorAt(review, path, offset);
  const [mention, rival] = cursor ? mentionsAt(cursor) : [];
  if (!cursor?.topology || !mention || rival) return [];
  const created = creationOf(mention)?.span;
  const isCreation = (span: Span | undefined): boolean =>
    created !== undefined && span?.file === created.file && span.start === created.start;
  // A sibling script has its own copy of a table.
  const isCopy = (other: Mention): boolean =>
    other.kind === mention.kind && other.node === mention.node && isCreation(creationOf(other)?.span);
  const topologies = topologiesAround(review, path).flatMap((topology) => [topology, ...topology.alternatives]);
  const found = topologies.flatMap((topology) =>
    [...topology.derive(mentions), ...topology.derive(mentionsInConfigs)].filter(
      (each) => each.object === mention.object || (topology !== cursor.topology && isCopy(each)),
    ),
  );
  const uses = [...found, mention].map(({ span }) => span).filter((span) => !isCreation(span));
  return distinctSpans(includeDefinition && created ? [created, ...uses] : uses);
}

/** A statement in a loop runs several times. */
export function distinctSpans(spans: readonly Span[]): Span[] {
  return [...new Map(spans.map((span) => [`${span.start} ${span.file.path}`, span])).values()];
}
