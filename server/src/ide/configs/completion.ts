import { type Span, textOf, touches } from '../../base/source';
import type { Catalog } from '../../catalog/model/catalog';
import type { ConfigFile } from '../../project/consumers/config-file';
import { patternFor } from '../../project/consumers/name-list';
import { publishedBy } from '../../replication/flows';
import type { Review } from '../../review/workspace';
import { ruleSuggestions, SUPPRESSIONS } from '../completions/directives';
import type { Suggestion } from '../completions/suggestions';
import type { Completion } from '../results';
import { keyTextOf } from './key-texts';
import { type Candidate, candidatesFor, holdsPatterns, nameKindOf, namesIn } from './names';
import { catalogsFor, type ConfigPlace, placeIn } from './place';

/** Names and known words in a value, and rules in a comment that silences them. */
export function completeConfig(review: Review, config: ConfigFile, offset: number): Completion[] {
  const { file } = config;
  const line = file.lineSpan(file.positionAt(offset).line);
  const [, comment, typed = ''] = /(?:^|\s)#\s*(.*?)([\w-]*)$/.exec(file.text.slice(line.start, offset)) ?? [];
  if (comment !== undefined) {
    const starts = typed.length >= 3 ? SUPPRESSIONS.filter(({ label }) => label.startsWith(typed)) : [];
    const suggestions = comment === '' ? starts : ruleSuggestions(comment.toLowerCase());
    return suggestions.map((each) => placed(each, { file, start: offset - typed.length, end: offset }));
  }
  const place = placeIn(review, config, offset);
  const span = place && !place.isOnKey ? wordAt(place, line) : undefined;
  if (!place || !span) return [];
  return [...nameSuggestions(place, span), ...wordSuggestions(place)].flatMap((suggestion) => {
    const text = place.entry.notation.escape(suggestion.text ?? suggestion.label);
    return text === undefined ? [] : placed({ ...suggestion, text }, span);
  });
}

function placed({ label, text = label, ...rest }: Suggestion, span: Span): Completion {
  return { ...rest, label, text, filterText: text, span };
}

/** The entry of a list that the cursor is in. Undefined outside the value's quotes, and in a placeholder or a group. */
function wordAt({ entry, offset }: ConfigPlace, line: Span): Span | undefined {
  const { file } = line;
  const value = entry.contents?.whole;
  if (!value || offset < value.start || file.text[offset - 1] === ':') return undefined;
  if (offset > value.end && /\S/.test(file.text.slice(value.end, offset))) return undefined;
  const before = /[^\s,]*$/.exec(file.text.slice(Math.max(value.start, line.start), offset))?.[0] ?? '';
  const after = /^(?:[^\s,:\\]|\\+\.)*/.exec(file.text.slice(offset, Math.min(value.end, line.end)))?.[0] ?? '';
  const span = { file, start: offset - before.length, end: offset + after.length };
  return /[:{}()|]|^[$%<]/.test(textOf(span)) ? undefined : span;
}

function nameSuggestions(place: ConfigPlace, word: Span): Suggestion[] {
  const { consumer, key, entry } = place;
  const kind = nameKindOf(consumer, key);
  if (!kind) return [];
  const others = namesIn(consumer, key).filter(({ span }) => !touches(span, word.start));
  const escapesDots = entry.contents?.text.includes('\\.');
  const spell = (name: string): string =>
    holdsPatterns(consumer, key) ? patternFor(name).replaceAll('.', escapesDots ? '\\.' : '.') : name;
  const suggestions = catalogsFor(place).flatMap((catalog) =>
    candidatesFor(consumer, key, catalog)
      .filter(({ name }) => !others.some((other) => other.matches(name)))
      .map((each) => ({ label: each.name, kind, text: spell(each.name), detail: detailOf(each, place, catalog) })),
  );
  return [...new Map(suggestions.map((suggestion) => [suggestion.label, suggestion])).values()];
}

/** A listed table gets no changes unless it is published, and only a filtered connector publishes it itself. */
function detailOf({ target }: Candidate, { consumer }: ConfigPlace, catalog: Catalog): string | undefined {
  if (target?.kind !== 'table' || consumer.kind !== 'connector' || consumer.mode === 'filtered') return undefined;
  const publication = catalog.publications.get(consumer.publication ?? '');
  if (!publication?.membersKnown) return undefined;
  const isMember = publishedBy(target.object, catalog).some((each) => each.publication === publication);
  return `${isMember ? 'in' : 'not in'} publication ${publication.name}`;
}

function wordSuggestions({ consumer, key }: ConfigPlace): Suggestion[] {
  const values = Object.entries(keyTextOf(consumer, key)?.values ?? {});
  return values.map(([label, detail]) => ({ label, kind: 'value', detail }));
}
