// The functions of each language's own library that migrations use, by dotted path.
import { basename, dirname, extname, join, parse, resolve } from 'node:path';
import { Fragment } from '../../../../base/fragment';
import type { SourceFile } from '../../../../base/source';
import { byEachName, methodOf } from './methods';
import { itemsOf, keysOf, range, recordOf } from './operators';
import { percentFormat } from './strings';
import { type Call, Fields, Foreign, Handle, listIn, piecesOf, rowOf, Text, textIn, type Value } from './values';

export type FileReader = (path: string, from: SourceFile) => SourceFile | undefined;
type Function = (call: Call, read: FileReader) => Value;

const first = ({ args }: Call): Value => args[0];
const awaitAll = ({ args: [items], runner }: Call): Value =>
  Array.isArray(items) ? items.map((item) => runner.awaited(item)) : undefined;

function onPaths(combine: (...paths: string[]) => string): Function {
  return (call) => {
    const paths = call.args.map(textIn);
    return paths.length > 0 && paths.every((path) => path !== undefined) ? call.text(combine(...paths)) : undefined;
  };
}

export function contentsOf(path: Value, call: Call, read: FileReader): Value {
  const name = textIn(path);
  const file = name === undefined ? undefined : read(name, call.span.file);
  return file && Text.of(file.text, Fragment.ofFile(file).whole);
}

function readFile(call: Call, read: FileReader): Value {
  const contents = contentsOf(call.args[0], call, read);
  return call.callback === null ? contents : call.run(call.callback, null, contents);
}

/** An environment variable is taken to have its default, so that names stay the same from file to file. */
function setting(call: Call): Value {
  return call.argument(1, 'default') ?? new Foreign(`$${call.nameAt(0)}`);
}

function inSeries(call: Call): Value {
  const [steps] = call.args;
  const list = steps instanceof Fields ? steps.pairs().map(([, step]) => step) : listIn(steps);
  for (const step of list) call.run(step, () => null);
  return call.run(call.argument(1), null);
}

function forEachItem(call: Call): Value {
  const [items, visit] = call.args;
  const second = (index: Value): Value => (call.args.length > 2 ? () => null : index);
  const results = call.runner.loop(call.span, itemsOf(items, call.span), (item, index) =>
    call.runner.awaited(call.run(visit, item, second(index))),
  );
  return call.args.length > 2 ? call.run(call.callback, null) : results;
}

const FUNCTIONS = byEachName<Function>({
  'Promise.resolve bluebird.resolve': (call) => call.runner.awaited(call.argument(0)),
  'Promise.all Promise.allSettled bluebird.all': awaitAll,
  'Promise.each Promise.map Promise.mapSeries bluebird.each bluebird.map bluebird.mapSeries': forEachItem,
  'async.each async.eachSeries async.forEach async.forEachSeries async.mapSeries': forEachItem,
  'async.series async.parallel async.waterfall': inSeries,
  Promise(call) {
    let result: Value;
    call.run(
      call.args[0],
      ({ args }: Call) => ((result = args[0]), null),
      () => null,
    );
    return result;
  },
  'Object.freeze textwrap.dedent dedent inspect.cleandoc list tuple set frozenset Set Array.from List.wrap': first,
  'String str to_string': (call) => new Text(piecesOf(call.args[0], call.span)),
  Array: (call) => (call.language === 'ruby' ? listIn(call.args[0]) : undefined),
  'Object.keys': ({ args, span }) => keysOf(args[0], span),
  'Object.entries': ({ args, span }) => itemsOf(args[0], span),
  'Object.values': (call) => methodOf(call.args[0], 'values')?.(call),
  'Object.assign': ({ args: [target, ...others] }) => {
    if (target instanceof Fields) for (const other of others) target.absorb(other);
    return target;
  },
  'Object.fromEntries dict': (call) => (call.args.length === 0 ? new Fields() : recordOf(call.args[0])),
  range: ({ args }) =>
    args.length === 1 ? range(0, args[0]) : args.length === 2 ? range(args[0], args[1]) : undefined,
  len: ({ args: [items] }) => (Array.isArray(items) ? items.length : undefined),
  enumerate: ({ args: [items, start] }) =>
    Array.isArray(items) && start === undefined ? items.map((item, index) => [index, item]) : undefined,
  'sorted reversed': (call) => methodOf(call.args[0], call.name === 'sorted' ? 'sort' : 'reverse')?.(call.with([])),
  'any all': (call) => methodOf(call.args[0], call.name)?.(call.with([])),
  zip: ({ args }) =>
    args.every(Array.isArray)
      ? (args[0] as Value[] | undefined)?.map((_, at) => args.map((list): Value => (list as Value[])[at]))
      : undefined,
  'format sprintf util.format': ({ args: [template, ...values], span }) =>
    template instanceof Text ? percentFormat(template, values, span) : undefined,
  'path.join os.path.join File.join Path.join pathlib.Path': onPaths(join),
  'path.resolve os.path.abspath os.path.realpath': onPaths((...paths) => join(...paths)),
  'File.expand_path Path.expand': onPaths((path = '', base?: string) =>
    base === undefined ? path : resolve(base, path),
  ),
  'path.dirname os.path.dirname File.dirname Path.dirname dirname': onPaths(dirname),
  'path.basename os.path.basename File.basename basename': onPaths(basename),
  'path.extname': onPaths(extname),
  'path.parse': (call) => {
    const path = textIn(call.args[0]);
    return path === undefined
      ? undefined
      : Fields.of(Object.entries(parse(path)).map(([key, part]: [string, string]) => [key, call.text(part)]));
  },
  'url.fileURLToPath': first,
  'Rails.root.join': onPaths(join),
  'fs.readFileSync fs.readFile fs.promises.readFile fs/promises.readFile File.read File.read!': readFile,
  open: (call, read) => new Handle({ members: { read: () => contentsOf(call.args[0], call, read) } }),
  'os.getenv os.environ.get ENV.fetch System.get_env System.fetch_env!': setting,
});

const AS_METHODS = /^(?:Enum|String|Keyword|Map|List|Atom|Integer)\.[\w?!]+$/;

/** Gives undefined for a function that is not known. */
export function libraryFunction(path: string): Function | undefined {
  const known = rowOf(FUNCTIONS, path.replace(/^node:/, ''));
  if (known || !AS_METHODS.test(path)) return known;
  return (call) => methodOf(call.args[0], call.name)?.(call.with(call.args.slice(1)));
}

/** The names that say where a file is. */
export function locationOf(name: string, { path }: SourceFile): string | undefined {
  if (/^__(?:dirname|dir__|DIR__)$/.test(name)) return dirname(path);
  return /^__(?:filename|file__|FILE__)$/.test(name) ? path : undefined;
}
