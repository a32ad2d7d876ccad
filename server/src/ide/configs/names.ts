// Which values of a config name objects of the database, and which objects those are.
import { type Span, touches } from '../../base/source';
import type { Catalog } from '../../catalog/model/catalog';
import type { CatalogObject, Table } from '../../catalog/model/objects';
import { connectorCandidates } from '../../catalog/replay/declared-sql';
import type { Consumer } from '../../project/consumers/config-file';
import { itemsOf, patternOf } from '../../project/consumers/name-list';
import type { Topology } from '../../replication/topology';
import type { Mention } from '../objects';
import type { ConfigPlace } from './place';

export type NameKind = 'schema' | 'table' | 'column' | 'publication';

/** An object by the name that a config has for it. A schema is no object to go to. */
export interface Candidate {
  readonly name: string;
  readonly target: CatalogObject | undefined;
}

const CONNECTOR_KEYS: readonly (readonly [RegExp, NameKind])[] = [
  [
    /^table\.(?:(?:in|ex)clude\.|white|black)list$|^signal\.data\.collection$|^replica\.identity\.autoset\.values$/,
    'table',
  ],
  [/^schema\.(?:(?:in|ex)clude\.|white|black)list$/, 'schema'],
  [/^column\.(?:(?:in|ex)clude\.|white|black)list$/, 'column'],
  [/^publication\.name$/, 'publication'],
];

const RESOURCE_KEYS: readonly (readonly [RegExp, NameKind])[] = [
  [/^spec\.target\.objects\.\d+\.table\.name$/, 'table'],
  [/^spec\.target\.objects\.\d+\.(?:table\.schema|tablesInSchema)$/, 'schema'],
  [/^spec\.target\.objects\.\d+\.table\.columns\.\d+$/, 'column'],
  [/^spec\.publicationName$/, 'publication'],
];

export function nameKindOf({ kind }: Consumer, key: string): NameKind | undefined {
  if (kind === 'publication' && key === 'spec.name') return 'publication';
  return (kind === 'connector' ? CONNECTOR_KEYS : RESOURCE_KEYS).find(([pattern]) => pattern.test(key))?.[1];
}

/** Whether a value is a list of regular expressions, as against one name. */
export function holdsPatterns(consumer: Consumer, key: string): boolean {
  return consumer.kind === 'connector' && (nameKindOf(consumer, key) ?? 'publication') !== 'publication';
}

/** All that the value of a key could name. A connector qualifies its names; a resource has a key for each part. */
export function candidatesFor(consumer: Consumer, key: string, catalog: Catalog): Candidate[] {
  const isQualified = consumer.kind === 'connector';
  const partOf = (part: string): string | undefined =>
    consumer.settings.value(key.replace(/\.table\..*/, `.table.${part}`));
  const tables = (): Table[] =>
    connectorCandidates(catalog).filter(({ schema }) => isQualified || schema.name === (partOf('schema') ?? 'public'));
  const prefixOf = (...names: string[]): string => (isQualified ? `${names.join('.')}.` : '');
  switch (nameKindOf(consumer, key)) {
    case 'publication':
      return catalog.publications
        .values()
        .map((object) => ({ name: object.name, target: { kind: 'publication', object } }));
    case 'schema':
      return [...new Set(connectorCandidates(catalog).map(({ schema }) => schema.name))].map((name) => ({
        name,
        target: undefined,
      }));
    case 'table':
      return tables().map((object) => ({
        name: prefixOf(object.schema.name) + object.name,
        target: { kind: 'table', object },
      }));
    case 'column':
      return tables()
        .filter(({ schema, name }) =>
          isQualified ? consumer.captures(schema.name, name) !== false : name === partOf('name'),
        )
        .flatMap((table) =>
          table.columns.map((object) => ({
            name: prefixOf(table.schema.name, table.name) + object.name,
            target: { kind: 'column', object, table },
          })),
        );
    case undefined:
      return [];
  }
}

/** A name or a pattern in a value. */
export interface WrittenName {
  readonly span: Span;
  readonly isLiteral: boolean;
  /** Undefined for a pattern that cannot be evaluated. */
  matches(name: string): boolean | undefined;
}

export function namesIn(consumer: Consumer, key: string): WrittenName[] {
  const entry = consumer.settings.get(key);
  if (entry?.value === undefined || !nameKindOf(consumer, key)) return [];
  if (!holdsPatterns(consumer, key)) {
    const meant = consumer.kind === 'connector' ? consumer.publication : entry.value.trim();
    return [{ span: consumer.settings.placeOf(key), isLiteral: true, matches: (name) => name === meant }];
  }
  const patterns =
    consumer.kind === 'connector' && key === 'replica.identity.autoset.values'
      ? (consumer.autosetIdentities ?? []).map(({ pattern }) => pattern)
      : itemsOf(entry).map(patternOf);
  return patterns.map((pattern) => ({ ...pattern, isLiteral: pattern.literal !== undefined }));
}

export function nameAt({ consumer, key, offset, isOnKey }: ConfigPlace): WrittenName | undefined {
  return isOnKey ? undefined : namesIn(consumer, key).find(({ span }) => touches(span, offset));
}

/** The objects that a name or a pattern stands for. */
export function mentionsBy(written: WrittenName, candidates: readonly Candidate[], { node }: Catalog): Mention[] {
  return candidates.flatMap(({ name, target }) =>
    target && written.matches(name) ? { ...target, span: written.span, node } : [],
  );
}

/** Every object that a config of the topology spells out. */
export function mentionsInConfigs({ deployment }: Topology): Mention[] {
  return deployment.declared.flatMap(({ consumer, node }) => {
    const catalog = node === undefined ? undefined : deployment.catalogs.get(node);
    if (!catalog) return [];
    return [...consumer.settings.entries.keys()].flatMap((key) => {
      const literals = namesIn(consumer, key).filter(({ isLiteral }) => isLiteral);
      const candidates = literals.length > 0 ? candidatesFor(consumer, key, catalog) : [];
      return literals.flatMap((written) => mentionsBy(written, candidates, catalog));
    });
  });
}
