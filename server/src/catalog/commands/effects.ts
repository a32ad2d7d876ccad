import type { NamePattern, Sketch } from '../../sql/sketch';
import { hasPlaceholder } from '../../sql/templates';
import { type NameTest, testOfName } from '../model/name-test';
import type { Aspect, Effect } from '../model/unfollowed';

// What a statement that cannot be followed could really change.

/** The objects that a placeholder in dynamic SQL takes its names from, where a query on the catalogs tells that. */
export type NameSources = (placeholder: string) => NameTest;

const each = (of: NameTest, ...aspects: Aspect[]): Effect[] => aspects.map((aspect) => ({ aspect, of }));

/** The effects of text that may create these tables, or define them anew. */
export const definitionOf = (tables: NameTest): Effect[] =>
  each(tables, 'identity', 'lost-key', 'key', 'columns', 'new-tables', 'freed-tables');

export const ANY_EFFECT: readonly Effect[] = [
  ...definitionOf(undefined),
  ...each(undefined, 'more-members', 'subscription', 'new-streams', 'freed-members', 'freed-streams'),
];

/** Whether the text may be any SQL at all, and so need not be about replication. */
export const isAnyEffect = (effects: readonly Effect[]): boolean => ANY_EFFECT.every((any) => effects.includes(any));

export function testOfPattern({ schema, name }: NamePattern, sources?: NameSources): NameTest {
  const own = sources?.(name) ?? testOfName('name', name);
  return schema === undefined ? own : { all: [own, sources?.(schema) ?? testOfName('schema', schema)] };
}

/**
 * `mayBeSkipped` says that a guard may keep the statement from running. A removal takes away only the objects that
 * surely pass its test, so such a guard leaves none.
 */
export function effectsOf(sketch: Sketch, sources?: NameSources, mayBeSkipped = false): readonly Effect[] {
  const { verb, object, targets, members, words } = sketch;
  if (hasPlaceholder(verb) || verb === 'do' || verb === 'call') return ANY_EFFECT;
  if (!['create', 'alter', 'drop'].includes(verb)) return [];
  if (hasPlaceholder(object)) return ANY_EFFECT;
  const testOf = (names: readonly NamePattern[]): NameTest => {
    const tests = names.map((name) => testOfPattern(name, sources));
    return tests.length > 1 ? { any: tests } : tests[0];
  };
  const ofSchemas = (): NameTest => ({ any: targets.map(({ name }) => sources?.(name) ?? testOfName('schema', name)) });
  const of = object === 'schema' ? ofSchemas() : testOf(targets);
  const removed = (test: NameTest): NameTest => (mayBeSkipped ? false : { surely: test });
  const has = among(words);

  if (verb === 'create') return creationEffects(sketch, of);
  if (object === 'publication') {
    if (verb === 'drop' || words[0] === 'rename')
      return [...each(removed(of), 'publication'), ...each(of, 'freed-streams', 'freed-members'), ...renaming(has)];
    return publicationEffects(words, of, removed(testOf(members)));
  }
  if (object === 'subscription') {
    if (verb === 'drop') return [...each(removed(of), 'dropped-subscription'), ...each(of, 'freed-streams')];
    if (words[0] === 'enable' || words[0] === 'disable') return each(of, 'enabled');
    const renames = has('rename') ? [...each(of, 'freed-streams'), ...renaming(has)] : [];
    return words[0] === 'owner' ? [] : [...each(of, 'subscription'), ...renames];
  }
  if (object !== 'table' && object !== 'schema') return [];
  const moves = (has('rename') && !has('column', 'constraint') && words[1] === 'to') || words[1] === 'schema';
  if (moves) return [...each(of, 'freed-tables'), { aspect: 'new-relations', of: undefined, tables: false }];
  if (verb === 'drop') return [...each(removed(of), 'identity', 'key', 'columns'), ...each(of, 'freed-tables')];
  return object === 'table' ? each(of, ...alteredBy(words)) : [];
}

/** Gives a test of whether any of some keywords is among these words. */
const among =
  (words: readonly string[]) =>
  (...keywords: string[]): boolean =>
    words.some((word) => keywords.includes(word));

const renaming = (has: ReturnType<typeof among>): Effect[] => (has('rename') ? each(undefined, 'new-streams') : []);

function creationEffects({ object, words }: Sketch, of: NameTest): Effect[] {
  if (object === 'index') return each(of, 'indexes');
  if (object === 'publication' || object === 'subscription') return each(of, 'new-streams');
  if (object === 'table' && words[0] === 'partition' && words[1] === 'of') {
    const parent = words[words.indexOf('for') - 1] ?? words[words.indexOf('default') - 1];
    return [{ aspect: 'new-relations', of, tables: parent === undefined ? undefined : testOfName('name', parent) }];
  }
  if (object === 'view' || object === 'schema') return [{ aspect: 'new-relations', of, tables: false }];
  return object === 'table' ? each(of, 'new-tables') : [];
}

function publicationEffects([action = '', ...words]: readonly string[], of: NameTest, leaving: NameTest): Effect[] {
  const has = among(words);
  if (action === 'owner') return [];
  if (action === 'add') return each(of, 'more-members');
  if (action === 'drop')
    return [{ aspect: 'members', of, tables: has('table') ? leaving : false }, ...each(of, 'freed-members')];
  if (action !== 'set' || has('table', 'tables'))
    return [{ aspect: 'members', of, tables: true }, ...each(of, 'more-members', 'freed-members')];
  const isOpaque = hasPlaceholder(words[0] ?? '');
  const mayStopUpdates = isOpaque || (has('publish') && !has('update', 'delete'));
  return [
    ...(mayStopUpdates ? each(of, 'actions') : []),
    ...(isOpaque || has('publish_via_partition_root') ? each(of, 'root') : []),
  ];
}

/** What may go with a constraint, as far as the usual endings of its name tell. */
function lostWith(words: readonly string[]): Aspect[] {
  const name = words.find((word) => word !== 'if' && word !== 'exists') ?? '';
  if (/_(?:check|key|unique|uniq|excl)$/.test(name)) return [];
  if (/pkey$|^pk_|_pk$/i.test(name)) return ['lost-key'];
  return /fkey$|^fk_|_fk$/i.test(name) ? ['foreign-keys'] : ['lost-key', 'foreign-keys'];
}

/** `words` are those of ALTER TABLE after the table's name. */
function alteredBy(words: readonly string[]): Aspect[] {
  const has = among(words);
  const isOpenAfter = (at: number): boolean => hasPlaceholder(words[at] ?? '');
  if (words.length === 0 || isOpenAfter(0) || has('unlogged')) return ['identity', 'key', 'columns'];
  if (has('attach', 'detach')) return [];
  const isOpenConstraint = (word: string, at: number): boolean =>
    word === 'add' && (words[at + 1] === 'constraint' ? isOpenAfter(at + 3) : isOpenAfter(at + 1) && !words[at + 2]);
  const aspects: Aspect[] = [];
  if (has('primary') || words.some(isOpenConstraint)) aspects.push('key');
  if (has('unique', 'exclude')) aspects.push('indexes');
  if (has('drop') && has('constraint')) aspects.push(...lostWith(words.slice(words.indexOf('constraint') + 1)));
  if (has('replica') && has('identity')) return [...aspects, 'identity'];
  const addsOrDropsColumn = has('add', 'drop') && !has('constraint', 'primary', 'foreign', 'check', 'unique');
  if (has('column', 'type', 'rename') && !has('alter') ? !has('constraint') : addsOrDropsColumn && !has('alter'))
    aspects.push('columns');
  if (!has('alter')) return has('drop') && !has('constraint') ? [...aspects, 'nullability', 'types'] : aspects;
  if (has('add')) aspects.push('columns');
  if (has('null')) aspects.push(has('drop') ? 'nullability' : 'required');
  if (has('type')) aspects.push('types');
  if (has('default', 'identity')) aspects.push('defaults');
  return aspects;
}
