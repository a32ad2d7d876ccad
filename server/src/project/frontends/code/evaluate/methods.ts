// The methods of strings, lists and records, under the names that the five languages give them.
import { hasPlaceholder } from '../../../../sql/placeholders';
import { conditionOf, contains, itemsOf, keysOf, matches, range, recordOf, wordsOf } from './operators';
import { braceFormat, joined, substitute, substring } from './strings';
import { type Call, Closure, Fields, isUnknown, listIn, nameIn, Text, textIn, type Value } from './values';

type Method<Receiver> = (receiver: Receiver, call: Call) => Value;

/** A table whose keys are lists of names that mean the same. */
export function byEachName<Row>(rows: Readonly<Record<string, Row>>): Record<string, Row> {
  // Frameworks build theirs for each migration, and an object without a prototype takes new keys several times faster.
  const table = Object.create(null) as Record<string, Row>;
  for (const [names, row] of Object.entries(rows)) for (const name of names.match(/\S+/g) ?? []) table[name] = row;
  return table;
}

function tableOf<Receiver>(rows: Record<string, Method<Receiver>>): Map<string, Method<Receiver>> {
  return new Map(Object.entries(byEachName(rows)));
}

const ifKnown =
  (method: Method<Text>): Method<Text> =>
  (receiver, call) =>
    hasPlaceholder(receiver.text) ? undefined : method(receiver, call);

function replace(receiver: Text, call: Call): Value {
  const [old, replacement] = call.args;
  // Only an extension's pattern, such as /\.[jt]s$/, is followed.
  const ending = /^(\\\.[\w[\]()|?:]+\$?)\/\w*$/.exec(old instanceof Fields ? (old.text('pattern') ?? '') : '')?.[1];
  if (ending && receiver.text.includes('.')) return substitute(receiver, /\.\w+$/g, () => ({ value: replacement }));
  const anchored = /^(\^?\w+\$?)\/$/.exec(old instanceof Fields ? (old.text('pattern') ?? '') : '')?.[1];
  if (anchored?.match(/[$^]/)) return substitute(receiver, new RegExp(anchored, 'g'), () => ({ value: replacement }));
  if (!(old instanceof Text) || old.text === '') return undefined;
  const isOnce = call.name === 'sub' || (call.name === 'replace' && call.language === 'typescript');
  let count = 0;
  const pattern = new RegExp(old.text.replace(/\W/g, '\\$&'), 'g');
  return substitute(receiver, pattern, () => (isOnce && count++ > 0 ? undefined : { value: replacement }));
}

function split(receiver: Text, call: Call): Value {
  const separator = textIn(call.args[0]);
  if (call.args.length === 0) return wordsOf(receiver);
  if (!separator || call.args.length > 1) return undefined;
  let at = 0;
  return receiver.text
    .split(separator)
    .map(({ length }) => substring(receiver, at, (at += length + separator.length) - separator.length));
}

const TEXT_METHODS = tableOf<Text>({
  'squish squish! strip_heredoc to_s to_sym toString freeze dup to_string to_atom': (receiver) => receiver,
  'strip trim chomp': (receiver, { args }) =>
    args.length > 0 ? undefined : substring(receiver, receiver.text.search(/\S|$/), receiver.text.trimEnd().length),
  'upper upcase toUpperCase': ifKnown(({ text }, call) => call.text(text.toUpperCase())),
  'lower downcase toLowerCase': ifKnown(({ text }, call) => call.text(text.toLowerCase())),
  'startsWith startswith start_with? starts_with?': ifKnown(({ text }, { args: [start] }) =>
    start instanceof Text ? text.startsWith(start.text) : undefined,
  ),
  'endsWith endswith end_with? ends_with?': ifKnown(({ text }, { args: [end] }) =>
    end instanceof Text ? text.endsWith(end.text) : undefined,
  ),
  'includes include? contains?': (receiver, { args }) => contains(receiver, args[0]),
  'match? match': (receiver, { args }) => matches(receiver, args[0]),
  'length size': ifKnown(({ text }) => text.length),
  'replace replaceAll sub gsub': replace,
  split,
  concat: (receiver, { args, span }) => joined([receiver, ...args], null, span),
  join: (separator, { args: [items], span }) => (Array.isArray(items) ? joined(items, separator, span) : undefined),
  format: (receiver, { positional, named }) => braceFormat(receiver, positional, named),
});

/** Calls the block for each item, as the language passes it. */
function each(items: Value[] | undefined, call: Call): Value[] | undefined {
  const takesIndex = call.language === 'typescript' || call.name === 'each_with_index';
  return call.runner.loop(call.span, items, (item, index) =>
    takesIndex ? call.run(call.callback, item, index) : call.run(call.callback, item),
  );
}

function testEach(items: Value[] | undefined, call: Call): (boolean | undefined)[] | undefined {
  return (call.callback === null ? items : each(items, call))?.map((answer) => conditionOf(answer, call.language));
}

/** `any` ends at the first true answer, and `all` at the first false one. */
const endingAt =
  (answer: boolean): Method<Value[] | undefined> =>
  (items, call) => {
    const tests = testEach(items, call);
    return tests?.includes(answer) ? answer : tests?.includes(undefined) === false ? !answer : undefined;
  };

function find(items: Value[] | undefined, call: Call): Value {
  const tests = testEach(items, call);
  const at = tests?.findIndex((answer) => answer !== false);
  return at === undefined ? undefined : at < 0 ? null : tests?.[at] && items?.[at];
}

function filter(items: Value[] | undefined, call: Call): Value {
  const tests = testEach(items, call);
  return tests?.includes(undefined) ? undefined : items?.filter((_, at) => tests?.[at] !== (call.name === 'reject'));
}

/** These go over records and over values that are unknown too. */
const ITERATING_METHODS = tableOf<Value[] | undefined>({
  'forEach each each_pair each_with_index': (items, call) =>
    call.callback === null ? items : (each(items, call), items),
  'map collect': each,
  'flatMap flat_map': (items, call) => each(items, call)?.flat(),
  'filter select reject': filter,
  'find detect': find,
  'some any? any': endingAt(true),
  'every all? all': endingAt(false),
  // The order in which a loop takes its tables does not change what becomes of them.
  'sort_by sortBy': (items) => items,
  map_join: (items, call) => {
    const results = each(items, call);
    return results && joined(results, call.args.length > 1 ? call.args[0] : null, call.span);
  },
  reduce(items, call) {
    const start = call.args.find((value) => !(value instanceof Closure));
    const isItemFirst = call.language === 'elixir';
    let total = start;
    const rounds = call.runner.loop(call.span, items, (item) => {
      return (total = isItemFirst ? call.run(call.callback, item, total) : call.run(call.callback, total, item));
    });
    return rounds && total;
  },
});

const LIST_METHODS = tableOf<Value[]>({
  'freeze dup to_a to_list copy': (items) => [...items],
  uniq: (items) => items.filter((item, at) => !contains(items.slice(0, at), item)),
  'sort sorted': (items, { args }) =>
    args.length === 0 && items.every((item) => item instanceof Text)
      ? items.toSorted((first, second) => (first.text < second.text ? -1 : 1))
      : undefined,
  join: (items, call) =>
    joined(
      items,
      call.args.length > 0 ? call.args[0] : call.language === 'typescript' ? call.text(',') : null,
      call.span,
    ),
  'push append': (items, { args }) => (items.push(...args), items),
  extend: (items, { args }) => (items.push(...listIn(args[0])), items),
  concat: (items, { args }) => items.concat(...args),
  'flat flatten': (items) => items.flat(),
  compact: (items) => items.filter((item) => item !== null),
  reverse: (items) => items.toReversed(),
  'includes include? member?': (items, { args }) => contains(items, args[0]),
  'length size count': (items, { args, block }) => (args.length === 0 && block === null ? items.length : undefined),
  'empty?': (items) => items.length === 0,
  first: (items) => items[0],
  last: (items) => items.at(-1),
  entries: (items) => items.map((item, index) => [index, item]),
  with_index: (items) => items.map((item, index) => [item, index]),
  to_h: recordOf,
});

const RECORD_METHODS = tableOf<Fields>({
  'freeze dup copy symbolize_keys': (fields) => fields.merged(),
  'items entries to_a': (fields, { span }) => itemsOf(fields, span),
  keys: (fields, { span }) => keysOf(fields, span),
  values: (fields) => (fields.isOpen ? undefined : fields.pairs().map(([, value]) => value)),
  'get fetch fetch! pop': (fields, call) =>
    fields.has(call.nameAt(0)) || fields.isOpen ? fields.get(call.nameAt(0)) : call.argument(1),
  'key? has_key? include? hasOwnProperty': (fields, { args }) => contains(fields, args[0]),
  merge: (fields, { args }) => fields.merged(...args),
  'update merge!': (fields, { args }) => (args.forEach((other) => fields.absorb(other)), fields),
  put: (fields, { args: [key, value] }) => fields.merged(Fields.of([[nameIn(key), value]])),
});

const NUMBER_METHODS = tableOf<number>({
  times: (count, call) => ITERATING_METHODS.get('each')?.(listIn(range(0, count)), call),
  upto: (from, call) => {
    const [last] = call.args;
    return each(typeof last === 'number' ? listIn(range(from, last + 1)) : undefined, call);
  },
  'to_s toString to_string': (number, call) => call.text(String(number)),
});

/** Gives undefined where the value has no such method. */
export function methodOf(receiver: Value, name: string): ((call: Call) => Value) | undefined {
  const bound = <Receiver>(
    table: Map<string, Method<Receiver>>,
    self: Receiver,
  ): ((call: Call) => Value) | undefined => {
    const method = table.get(name);
    return method && ((call) => method(self, call));
  };
  if (/^(?:nil\?|present\?|blank\?)$/.test(name) && !isUnknown(receiver))
    return () => (name === 'nil?' ? receiver === null : conditionOf(receiver, 'python') === (name === 'present?'));
  if (receiver instanceof Text) return bound(TEXT_METHODS, receiver);
  if (typeof receiver === 'number') return bound(NUMBER_METHODS, receiver);
  const iterating = ITERATING_METHODS.get(name);
  if (iterating)
    return (call) =>
      call.callback === null && isUnknown(receiver) ? receiver : iterating(itemsOf(receiver, call.span), call);
  if (Array.isArray(receiver)) return bound(LIST_METHODS, receiver);
  return receiver instanceof Fields ? bound(RECORD_METHODS, receiver) : undefined;
}
