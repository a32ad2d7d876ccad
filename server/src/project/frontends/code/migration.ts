import { dirname, isAbsolute, resolve } from 'node:path';
import { ancestry } from '../../../base/paths';
import { type SourceFile, type Span, textOf } from '../../../base/source';
import { HOLE } from '../../../sql/placeholders';
import type { DatabaseView, TableName } from '../../database-view';
import { languageOf } from '../../tools/code/imports';
import { TableDdl, tableNamed } from './ddl';
import { Evaluator, STARTS_STATEMENT, type Surroundings } from './evaluate/evaluator';
import { type FileReader, libraryFunction } from './evaluate/library';
import {
  Call,
  Closure,
  Fields,
  Foreign,
  Handle,
  type Native,
  piecesOf,
  Text,
  UNKNOWN_SQL,
  type Value,
} from './evaluate/values';
import { parseCode } from './grammars';
import type { Modules } from './modules';
import type { Output } from './output';
import type { Language } from './syntax';

/** What a framework does with one migration. */
export interface Framework {
  /** The framework's object or function of this name; undefined for any other name. */
  known?(name: Foreign): Value;
  /**
   * Whether a function that is out of sight can change the schema without being handed the connection, as where the
   * framework's calls are global.
   */
  mayMigrate?(callee: Foreign, call: Call): boolean;
  /** Runs the up part, given the file's names. */
  run(module: Fields): void;
}

// Libraries that never change a schema, and verbs that say of any function that it reads or changes rows alone.
const HARMLESS_LIBRARY =
  /^(?:console|logging|util|JSON|json|sqlalchemy\w*|sqlmodel|django|typeorm|Logger|IO|print|puts|query)\b|[iI]nspect/;
const HARMLESS_VERB =
  /^(?:get|is|has|find|fetch|list|count|select|load|read|log|debug|info|warn|warning|error|print|insert|upsert|seed|backfill|populate)(?:$|[A-Z_?])/;

const CHANGES_ROWS = /^\s*(?:select|insert|update|delete|with)\b/i;

// What models and query builders call a change of rows, and the objects whose calls the frameworks pass over.
const WRITES =
  /^(?:(?:update|upsert|insert|delete|destroy|del|save|truncate|increment|decrement)(?:_all|_by|_columns?|_attributes?|Table|Into|From)?!?|(?:find|first|get|update)_?[oO]r_?[cC]reate\w*!?|create!|(?:bulk|batch)_?(?:[iI]nsert|[uU]pdate|[dD]elete|[cC]reate)\w*|clearTable|(?:seed|backfill|populate)\w*|(?:create|update|replace|drop|rename|refresh)_?(?:[mM]aterialized_?)?(?:[vV]iew|[fF]unction|[tT]rigger)\w*)$/;
const MAY_YIELD_SQL = /^\s*(?:select|with)\b[^]*?\b(?:alter|create|drop|pg_\w+|information_schema)\b/i;
const ROWS_SQL = 'query.sql';

const wholeText = (text: string): string => text;

/** One run of one migration in code. */
export class Migration implements Surroundings {
  readonly evaluator = new Evaluator(this);
  #framework: Framework | undefined;
  #isLoaded = false;
  /** How many of the statements that the code has spelt out came before the latest one was sent. */
  #textsSent = 0;

  constructor(
    readonly file: SourceFile,
    readonly language: Language,
    readonly output: Output,
    readonly database: DatabaseView,
    readonly modules: Modules,
  ) {}

  run(framework: Framework): void {
    this.#framework = framework;
    const module = this.modules.evaluate(this.file, this.language, this.evaluator);
    this.#isLoaded = true;
    framework.run(module);
  }

  /** Calls the up part. One that cannot be found may do anything. */
  start(up: Value, ...args: Value[]): void {
    const span = up instanceof Closure && up.clauses[0] ? up.clauses[0].span : this.file.lineSpan(0);
    if (up instanceof Closure)
      this.evaluator.awaited(
        this.evaluator.invoke(up, new Call(this.evaluator, this.language, 'up', args, span, null, true)),
      );
    else if (up !== null && !parseCode(this.file, this.language).error)
      this.output.gap(span, 'Replint cannot see the definition of this migration', 'any');
  }

  table(name: TableName, span: Span): TableDdl {
    return new TableDdl(this.output, this.database, name, this.place(span));
  }

  /** A place in an imported file is reported at the migration's own call, which is the one that ran. */
  place(span: Span): Span {
    return span.file === this.file || !languageOf(span.file.path)
      ? span
      : (this.evaluator.callIn(this.file) ?? this.file.lineSpan(0));
  }

  /** Sends a string as SQL. */
  send(sql: Value, span: Span, sending: 'one' | 'each' = 'one'): undefined {
    if (sql === null) return;
    const place = this.place(span);
    if (sql instanceof Foreign && sql.path === ROWS_SQL) return void this.output.omissions.push(place);
    const pieces = piecesOf(sql, place);
    const isOwn = ({ file }: Span): boolean => file === this.file || !languageOf(file.path);
    const { statementTexts } = this.evaluator;
    const built = statementTexts.length > this.#textsSent ? statementTexts.slice(this.#textsSent) : statementTexts;
    this.#textsSent = statementTexts.length;
    const source = sql instanceof Handle ? sql.traits.sql : sql;
    const isImported = source instanceof Foreign && source.path !== UNKNOWN_SQL;
    if (pieces.length === 1 && pieces[0]?.text === HOLE) this.#sendUnknown(isImported ? [] : built, place);
    else
      this.output.sql(
        pieces.map((piece) => (isOwn(piece.place) ? piece : { text: piece.text, place, isFilling: true })),
        sending,
      );
  }

  /** SQL that cannot be worked out is taken to be made of the statements that the code spelt out just before. */
  #sendUnknown(built: readonly string[], place: Span): void {
    const what = 'Replint cannot work out the SQL that this sends';
    const definitions = built.filter((text) => !CHANGES_ROWS.test(text)).join(' ');
    const isOfStreams = /\b(?:publication|subscription)\b/i.test(definitions);
    if (
      isOfStreams ||
      built.length === 0 ||
      built.some((text) => MAY_YIELD_SQL.test(text)) ||
      definitions.includes(HOLE)
    )
      this.output.gap(place, what, isOfStreams ? 'any' : this.#reachOfHelper());
    else if (definitions) this.output.gap(place, what, this.#tablesNamedIn(definitions));
    else this.output.omissions.push(place);
  }

  /** A helper in another file that is called with the name of a table works on that table. */
  #reachOfHelper(): TableName[] | 'any' {
    const call = this.evaluator.callIntoOtherFile(this.file);
    const tables = tablesAmong(flattened(call?.args ?? [])).filter((name) => this.database.table(name));
    return tables.length > 0 ? tables : 'any';
  }

  #tablesNamedIn(text: string): TableName[] {
    const words = new Set(text.match(/[\p{L}_][\p{L}\d_]*/gu));
    return [...words].map((word) => tableNamed(word)).filter((name) => this.database.table(name));
  }

  generate(sql: string, span: Span): undefined {
    this.output.generated(sql, this.place(span));
  }

  /** A file by its path from the migration's folder, or from a folder above it. */
  readonly read: FileReader = (path, from) => {
    const starts = isAbsolute(path) ? [''] : ancestry(dirname(from.path));
    const { files } = this.modules;
    const file = starts.map((start) => files.get(resolve(start, path))).find(Boolean);
    // An edit to that file changes what this migration does.
    if (file && file !== this.file) files.ask(file.path, wholeText);
    return file;
  };

  open(span: Span): void {
    this.output.open(this.place(span));
  }

  close(span: Span): void {
    this.output.close(this.place(span));
  }

  imported(module: string, name: string | undefined, from: SourceFile): Value {
    return this.modules.imported(module, name, from);
  }

  /** Python's `import a.b` shows no definition until `a.b.name` is asked for. */
  #definitionOf(value: Value): Value {
    return value instanceof Foreign && value.parent && !value.call
      ? this.imported(value.parent.path, value.name, this.file)
      : value;
  }

  known(name: Foreign): Value {
    return this.#framework?.known?.(name) ?? name;
  }

  watch(call: Call, make: () => Value): Value {
    const { sent } = this.output;
    const result = make();
    // A model's create() gives a row that is not known. A type's is the framework's own.
    const writes = WRITES.test(call.name) || (call.name === 'create' && result instanceof Foreign);
    if (writes && this.output.sent === sent) this.output.omissions.push(this.place(call.span));
    return result;
  }

  callForeign(callee: Foreign | undefined, call: Call): Value {
    const library = callee && libraryFunction(callee.path);
    if (library) return library(call, this.read);
    // Arel and other builders of queries write statements on rows.
    if (call.name === 'to_sql') return new Foreign(ROWS_SQL);
    const [first] = call.args;
    // Something out of sight, such as a session of the application's, is handed SQL.
    if (/^(?:execute|query)$/.test(call.name) && first instanceof Text && STARTS_STATEMENT.test(first.text)) {
      this.#sendUnknown([first.text], this.place(call.span));
      return;
    }
    const given = flattened(call.args);
    const mayMatter = call.isDiscarded || given.some((value) => value instanceof Handle);
    const definition = this.language === 'python' && mayMatter ? this.#definitionOf(callee) : undefined;
    if (definition instanceof Closure) return call.runner.invoke(definition, call);
    const reaches = given.flatMap((value) => (value instanceof Handle ? (value.traits.reaches ?? []) : []));
    const isConnected =
      callee?.isConnected === true ||
      reaches.includes('database') ||
      given.some((value) => value instanceof Foreign && value.isConnected && !value.parent?.isConnected);
    const isLibrary = callee !== undefined && HARMLESS_LIBRARY.test(callee.path);
    // Python's functions are mostly passed to be kept, as a column's default is.
    const callbacks =
      this.language === 'python' ? [] : [...call.args, call.block].filter((value) => value instanceof Closure);
    for (const callback of callbacks)
      call.runner.perhaps(call.span, () =>
        call.runner.awaited(call.run(callback, ...(callback.clauses[0]?.parameters.map(() => undefined) ?? []))),
      );
    if (!isLibrary) {
      const tables = reaches.filter((reach) => reach !== 'database');
      // What runs while the file loads, such as the body of a model's class, declares things and sends nothing.
      const isAmbient =
        this.#isLoaded &&
        call.isDiscarded &&
        callee !== undefined &&
        this.#framework?.mayMigrate?.(callee, call) === true;
      const mayChange = (isConnected || isAmbient) && !HARMLESS_VERB.test(call.name);
      if (mayChange) tables.push(...tablesAmong(given));
      const what = `Replint cannot see what ${call.name || 'this call'}() does`;
      if (tables.length > 0) this.output.gap(this.place(call.span), what, tables);
      else if (mayChange && call.isDiscarded && callbacks.length === 0)
        this.output.gap(this.place(call.span), what, this.#reachOfHelper());
    }
    return callee && new Foreign(`${callee.path}()`, callee, call, isConnected && !isLibrary);
  }

  /** A call of the framework that Replint does not know may change the tables that it names. */
  readonly unknownCall: Native = (call) => {
    const tables = tablesAmong(flattened(call.args));
    if (tables.length === 0 && !call.isDiscarded) return undefined;
    this.output.gap(
      this.place(call.span),
      `Replint does not follow ${call.name}()`,
      tables.length > 0 ? tables : 'any',
    );
    return undefined;
  };

  /** Makes unknown every table that a stretch of code mentions. */
  doubtTablesIn(code: Span, at: Span, what: string, remedy?: string): void {
    this.output.gap(this.place(at), what, this.#tablesNamedIn(textOf(code)), remedy);
  }
}

function flattened(args: readonly Value[]): Value[] {
  return args.flatMap((value) => {
    const isPlain = value instanceof Fields && value.className === undefined && value.bases.length === 0;
    return Array.isArray(value) ? value.flat() : isPlain ? value.pairs().map(([, item]) => item) : [value];
  });
}

function tablesAmong(values: readonly Value[]): TableName[] {
  return values.flatMap((value) =>
    value instanceof Text && /^[\p{L}\d_.${}?"]+$/u.test(value.text) && value.text !== HOLE
      ? tableNamed(value.text)
      : [],
  );
}
