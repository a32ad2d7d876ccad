import { basename } from 'node:path';
import { hasPlaceholder } from '../../../../sql/placeholders';
import { contentsOf } from '../evaluate/library';
import { byEachName } from '../evaluate/methods';
import { range } from '../evaluate/operators';
import { joined, percentFormat, substitute, substring } from '../evaluate/strings';
import { type Call, Foreign, listIn, nameIn, type Native, piecesOf, rowOf, Text, type Value } from '../evaluate/values';
import type { Framework, Migration } from '../migration';

const SHORT_OPTIONS: Record<string, string> = {
  c: 'command',
  f: 'file',
  d: 'dbname',
  h: 'host',
  v: 'set',
  U: 'username',
  p: 'port',
  o: 'output',
  P: 'pset',
  F: 'field-separator',
  L: 'log-file',
};
const TAKES_VALUE = new Set([...Object.values(SHORT_OPTIONS), 'variable']);
const THIS_HOST = /^(?:localhost|127\.0\.0\.1|\/.*)$/;

/** psql's options in order. An argument that is no option has an empty name. */
function optionsOf({ positional, span }: Call): [name: string, value: Text][] {
  const words = positional.map((value) => new Text(piecesOf(value, span)));
  const options: [string, Text][] = [];
  for (let word; (word = words.shift());) {
    const [written, long, flags = '', short] = /^--([\w-]+)=?|^-([1aAbeEnqsStwWxXz]*)([a-zA-Z])?/.exec(word.text) ?? [];
    if (flags.includes('1')) options.push(['single-transaction', word]);
    const name = written === undefined ? '' : (long ?? rowOf(SHORT_OPTIONS, short ?? '') ?? 'flag');
    const rest = substring(word, written?.length ?? 0, word.text.length);
    options.push([name, TAKES_VALUE.has(name) && rest.text === '' ? (words.shift() ?? rest) : rest]);
  }
  return options;
}

/** A shell script in a container's init folder. */
export function initScript(migration: Migration): Framework {
  const { output, file } = migration;
  const inputOf = ({ named }: Call): Value => named.get('input');

  /** In a container, the file has another folder than in the repository. */
  const contents = (path: Value, call: Call): Value =>
    contentsOf(path, call, migration.read) ?? contentsOf(call.text(basename(nameIn(path))), call, migration.read);

  const psql: Native = (call) => {
    const options = optionsOf(call);
    const all = (...names: string[]): Text[] =>
      options.filter(([name]) => names.includes(name)).map(([, value]) => value);
    const [database] = [...all('dbname'), ...all('')].map(({ text }) => (/:\/\/|=/.test(text) ? '' : text));
    const [host] = all('host')
      .map(({ text }) => text)
      .filter((text) => !THIS_HOST.test(text) && !hasPlaceholder(text));
    const isUsual = !database || /^\$\{(?:POSTGRES_(?:DB|USER)|\?)\}$/.test(database);
    output.add({ kind: 'session' });
    output.transaction(all('single-transaction').length > 0);
    const target = host === undefined ? (isUsual ? undefined : database) : `${host}:${database ?? ''}`;
    if (target !== undefined) output.connect(target, call.span);
    const variables = all('set', 'variable').map(
      ({ text }) => `\\set ${text.replace(/=(.*)/s, (_, value: string) => ` '${value.replaceAll("'", "''")}'`)}\n`,
    );
    const script = (text: Value): undefined =>
      migration.send(
        text instanceof Text && variables.length > 0
          ? new Text([{ text: variables.join(''), place: call.span, isFilling: true }, ...text.pieces])
          : text,
        call.span,
        'each',
      );
    const actions = options.filter(([name]) => name === 'command' || name === 'file');
    for (const [name, value] of actions) {
      if (name === 'command') migration.send(value, call.span);
      else script(value.text === '-' ? inputOf(call) : contents(value, call));
    }
    if (actions.length === 0) script(inputOf(call));
    return undefined;
  };

  /** `sudo -u postgres psql ...`, `docker exec db psql ...` and `$PSQL ...`. */
  const wrapper: Native = (call) => {
    const at = call.args.findIndex((value) => /(?:^|\/)psql$|^\$\{psql\}$/i.test(nameIn(value)));
    if (at >= 0) return psql(call.with(call.args.slice(at + 1)));
    if (call.args.some((value) => /\bpsql\b/.test(nameIn(value))))
      output.gap(call.span, 'Replint cannot follow psql inside this command', 'any');
    return undefined;
  };

  const commands = byEachName<Native>({
    'psql docker_process_sql': psql,
    'command exec sudo su gosu su-exec runuser env docker time bash sh eval': wrapper,
    cat: (call) =>
      call.positional.length === 0
        ? inputOf(call)
        : joined(
            call.positional.map((path) => contents(path, call)),
            call.text('\n'),
            call.span,
          ),
    envsubst(call) {
      const input = inputOf(call);
      return input instanceof Text ? substitute(input, /\$(\w+)/g, ([, name]) => `\${${name}}`) : undefined;
    },
    echo: (call) =>
      joined(
        call.positional.filter((value) => !/^-[neE]+$/.test(nameIn(value))),
        call.text(' '),
        call.span,
      ),
    printf: ({ positional: [format, ...values], span }) =>
      format instanceof Text
        ? percentFormat(
            substitute(format, /\\n/g, () => '\n'),
            values,
            span,
          )
        : undefined,
    seq(call) {
      const [first = NaN, last] = call.positional.map((value) => Number(nameIn(value)));
      const numbers =
        call.positional.length > 2 ? undefined : last === undefined ? range(1, first + 1) : range(first, last + 1);
      return Number.isNaN(first + (last ?? 0)) || numbers === undefined
        ? undefined
        : joined(listIn(numbers), call.text(' '), call.span);
    },
    createdb(call) {
      output.add({ kind: 'session' });
      migration.generate(`CREATE DATABASE "${nameIn(call.positional.at(-1)).replaceAll('"', '""')}"`, call.span);
    },
    pg_restore: (call) => {
      output.gap(call.span, 'Replint cannot see what pg_restore restores', 'any');
    },
  });

  return {
    known: ({ path }: Foreign) =>
      path === '$0' || path === '$BASH_SOURCE' ? Text.of(file.path, file.lineSpan(0)) : rowOf(commands, path),
    // The script has run by the time its top level has.
    run: () => undefined,
  };
}
