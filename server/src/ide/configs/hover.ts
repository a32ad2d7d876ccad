import { touches } from '../../base/source';
import { listOf, plural } from '../../base/wording';
import { HOLE } from '../../sql/placeholders';
import { bullets, type Card, code, CONNECTORS, type PlacedCard } from '../hovers/markdown';
import { optionCard } from '../hovers/options';
import { publicationCard } from '../hovers/pub-sub';
import { tableCard } from '../hovers/table';
import { type KeyText, keyTextOf } from './key-texts';
import { type Candidate, candidatesFor, nameAt, nameKindOf, type WrittenName } from './names';
import type { ConfigPlace } from './place';

const MAX_STATEMENTS = 4;

/** A name in a value is about its object. Anything else is about the key, and never shows a value that it does not know. */
export function configCard(place: ConfigPlace, version: number): PlacedCard | undefined {
  const { entry, offset, isOnKey, catalog } = place;
  const written = nameAt(place);
  const about = written && nameCard(place, written);
  if (about) return { card: about, span: written.span, version: catalog?.version };
  const span = isOnKey ? entry.key : entry.span;
  const card = touches(span, offset) ? keyCard(place, catalog?.version ?? version) : undefined;
  return card && { card, span, version: catalog?.version };
}

function nameCard({ consumer, key, topology, catalog }: ConfigPlace, written: WrittenName): Card | undefined {
  if (!topology || !catalog) return undefined;
  const candidates = candidatesFor(consumer, key, catalog);
  const matching = candidates.filter(({ name }) => written.matches(name));
  const target = written.isLiteral && matching.length === 1 ? matching[0]?.target : undefined;
  if (target?.kind === 'publication') return publicationCard(target.object, catalog, topology);
  const publication = catalog.publications.get(consumer.publication ?? '');
  const ofTable = target?.kind === 'table' && tableCard(target.object, catalog, topology, publication?.name);
  if (ofTable) return ofTable;
  const kind = nameKindOf(consumer, key);
  if (!kind || kind === 'publication') return undefined;
  const isUnknown = candidates.some(({ name }) => written.matches(name) === undefined);
  return {
    blocks: [
      isUnknown
        ? 'Replint cannot evaluate this pattern, so it does not know what that matches.'
        : describeMatches(matching, kind),
    ],
    manual: 'logical-replication-publication',
    guides: [CONNECTORS],
  };
}

function describeMatches(matching: readonly Candidate[], kind: string): string {
  return matching.length > 0
    ? `After all migrations this matches ${plural(matching.length, kind)}: ${listOf(matching.map(({ name }) => code(name)))}.`
    : `After all migrations this matches no ${kind} that the files show.`;
}

function keyCard(place: ConfigPlace, version: number): Card | undefined {
  const { consumer, key, entry } = place;
  const option = consumer.kind === 'connector' ? undefined : /^spec\.parameters\.(\w+)$/.exec(key)?.[1];
  if (option)
    return optionCard(consumer.kind === 'publication' ? 'publication' : 'create', option, entry.value, version);
  const text = keyTextOf(consumer, key);
  if (!text) return undefined;
  const { fallback, effect, trap, manual, showsSql } = text;
  const blocks = [
    `**${code(key)}**${fallback === undefined ? '' : ` · default: ${code(fallback)}`}`,
    effect,
    describeValues(text, entry.value),
    trap && `**Watch out:** ${trap}`,
    showsSql && describeSql(place),
  ];
  return { blocks, manual, guides: [CONNECTORS] };
}

function describeValues({ values = {} }: KeyText, given: string | undefined): string {
  const chosen = given?.trim().toLowerCase();
  return bullets(
    Object.entries(values).map(
      ([value, effect]) => `${value === chosen ? `**${code(value)}**` : code(value)}: ${effect}`,
    ),
  );
}

function describeSql({ consumer, topology }: ConfigPlace): string | false {
  const deployment = topology?.deployment;
  const sent = (deployment?.executions ?? []).filter((execution) => deployment?.senderOf(execution) === consumer);
  const texts = sent.map(({ statement }) => statement.text.replaceAll(HOLE, '…')).filter(Boolean);
  const lines = texts.slice(0, MAX_STATEMENTS).map(code);
  const more = texts.length > MAX_STATEMENTS && `And ${texts.length - MAX_STATEMENTS} more`;
  const sender = consumer.kind === 'connector' ? 'connector' : 'operator';
  return texts.length > 0 && `After the migrations, the ${sender} runs:\n\n${bullets([...lines, more])}`;
}
