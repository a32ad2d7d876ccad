// The values of the evaluator. A function holds its scope and a result its call, so those are here too.
import type { Piece } from '../../../../base/fragment';
import type { Span } from '../../../../base/source';
import { HOLE } from '../../../../sql/placeholders';
import type { TableName } from '../../../database-view';
import type { CodeOf, Language } from '../syntax';

/** Undefined is a value that cannot be known. Null is the language's own nothing. */
export type Value = undefined | null | boolean | number | Text | Value[] | Fields | Closure | Native | Handle | Foreign;

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- Most of a framework's calls only act.
export type Answer = Value | void;

/** A function that Replint supplies. */
export type Native = (call: Call) => Value;

/** A string or a symbol, which knows where each of its parts was written. An unknown part is a placeholder. */
export class Text {
  readonly text: string;

  constructor(readonly pieces: readonly Piece[]) {
    this.text = pieces.reduce((text, piece) => text + piece.text, '');
  }

  static of(text: string, place: Span): Text {
    return new Text([{ text, place }]);
  }
}

/** An object, a hash, a keyword list, a module or a class. */
export class Fields {
  readonly entries = new Map<string, Value | Deferred>();
  /** Base classes and mixed-in modules. */
  readonly bases: (Value | Deferred)[] = [];
  /** Whether it may have entries that are not known. */
  isOpen = false;
  isNamedArguments = false;
  className: string | undefined;
  /** The call that made an instance. */
  madeBy: Call | undefined;
  #isSearching = false;

  static of(entries: Iterable<readonly [string, Value]>): Fields {
    const fields = new Fields();
    for (const [key, value] of entries) fields.entries.set(key, value);
    return fields;
  }

  /** An option that is not given is null. Of several spellings, the first that is given counts. */
  get(...keys: string[]): Value {
    for (const key of keys) {
      const holder = this.holderOf(key);
      if (holder) return settled(holder.entries.get(key));
    }
    return this.isOpen ? undefined : null;
  }

  has(key: string): boolean {
    return this.holderOf(key) !== undefined;
  }

  holderOf(key: string): Fields | undefined {
    if (this.entries.has(key)) return this;
    if (this.#isSearching) return undefined;
    this.#isSearching = true;
    try {
      for (const base of this.bases) {
        const value = settled(base);
        const holder = value instanceof Fields ? value.holderOf(key) : undefined;
        if (holder) return holder;
      }
      return undefined;
    } finally {
      this.#isSearching = false;
    }
  }

  pairs(): [string, Value][] {
    return [...this.entries].map(([key, value]) => [key, settled(value)]);
  }

  /** A copy with the entries of later values over these. */
  merged(...others: Value[]): Fields {
    const copy = new Fields();
    for (const other of [this, ...others]) copy.absorb(other);
    return copy;
  }

  absorb(other: Value): void {
    if (other instanceof Fields) for (const [key, value] of other.entries) this.entries.set(key, value);
    this.isOpen ||= other instanceof Fields ? other.isOpen : isUnknown(other);
  }

  text(...keys: string[]): string | undefined {
    return textIn(this.get(...keys));
  }

  flag(...keys: string[]): boolean | undefined {
    return truthOf(this.get(...keys));
  }

  fields(...keys: string[]): Fields {
    return fieldsIn(this.get(...keys));
  }
}

/** An import, whose module is read only once its name is used. */
export class Deferred {
  #isResolving = false;

  constructor(private readonly find: () => Value) {}

  /** Modules that import a name from each other leave it unknown. */
  resolve(): Value {
    if (this.#isResolving) return undefined;
    this.#isResolving = true;
    try {
      return this.find();
    } finally {
      this.#isResolving = false;
    }
  }
}

export function settled(value: Value | Deferred): Value {
  return value instanceof Deferred ? value.resolve() : value;
}

export class Closure {
  constructor(
    /** An Elixir function may have several. */
    readonly clauses: readonly CodeOf<'function'>[],
    readonly scope: Scope,
    readonly self?: Fields,
  ) {}
}

/** One of a framework's objects: a connection, a table builder, a column. */
export class Handle {
  constructor(readonly traits: HandleTraits) {}
}

export interface HandleTraits {
  readonly members?: Readonly<Record<string, Value>>;
  /** Gives any other member. */
  readonly other?: (name: string) => Value;
  /** What calling the object itself does. */
  readonly call?: Native;
  /** What a function that cannot be followed may change through it. */
  readonly reaches?: TableName | 'database';
  /** Runs a builder that waits to be awaited, and gives its result. */
  readonly awaited?: () => Value;
  readonly assigned?: (name: string, value: Value) => void;
  /** Ends a `with` block. */
  readonly leave?: () => void;
  /** The SQL that it stands for. */
  readonly sql?: Value;
}

/** A name whose definition is not in sight, a member of one, or the result of calling one. */
export class Foreign {
  constructor(
    /** Such as `sqlalchemy.Column`, or `os.environ.get().strip`. */
    readonly path: string,
    readonly parent?: Foreign,
    readonly call?: Call,
    /** Whether it was given the connection. */
    readonly isConnected = false,
  ) {}

  get name(): string {
    const path = this.call ? this.path.slice(0, -2) : this.path;
    return path.slice(path.lastIndexOf('.') + 1);
  }

  member(name: string): Foreign {
    return new Foreign(`${this.path}.${name}`, this, undefined, this.isConnected);
  }
}

/** The path of SQL that the migration's own code has built in a way that cannot be followed. */
export const UNKNOWN_SQL = 'sql';

/** The variables of a module, a class, a function or a block. */
export class Scope {
  constructor(
    readonly language: Language,
    readonly parent?: Scope,
    /** An assignment looks no further out than a method's scope. */
    readonly isMethod = false,
    readonly variables = new Fields(),
  ) {}

  inner(isMethod = false, variables?: Fields): Scope {
    return new Scope(this.language, this, isMethod, variables);
  }

  holderOf(name: string): Fields | undefined {
    return this.variables.holderOf(name) ?? this.parent?.holderOf(name);
  }

  /** Where an assignment that declares nothing goes. */
  homeOf(name: string): Fields {
    // Ruby's instance variables and the shell's variables outlive the function that sets them.
    if (/^[@$]/.test(name) && this.language !== 'typescript') return this.holderOf(name) ?? this.#outermost.variables;
    return this.#declaring(name) ?? this.variables;
  }

  #declaring(name: string): Fields | undefined {
    if (this.variables.entries.has(name)) return this.variables;
    return this.isMethod || !this.parent ? undefined : this.parent.#declaring(name);
  }

  get #outermost(): Scope {
    return this.parent ? this.parent.#outermost : this;
  }
}

/** What a function that Replint supplies may ask of the evaluator. */
export interface Runner {
  invoke(callee: Value, call: Call): Value;
  /** Runs something that may not happen, or may happen many times. */
  perhaps(span: Span, body: () => unknown): void;
  /** Runs a body for each item, or once as a possibility where the items are unknown. */
  loop(
    span: Span,
    items: readonly Value[] | undefined,
    body: (item: Value, index: Value) => Value,
  ): Value[] | undefined;
  awaited(value: Value): Value;
  instantiate(type: Fields, call: Call): Fields;
}

/** The arguments of one call. */
export class Call {
  constructor(
    readonly runner: Runner,
    readonly language: Language,
    readonly name: string,
    readonly args: readonly Value[],
    readonly span: Span,
    readonly block: Value = null,
    /** Whether nothing uses its result. */
    readonly isDiscarded = false,
  ) {}

  /** The keyword arguments. */
  get named(): Fields {
    const last = this.args.at(-1);
    return last instanceof Fields && last.isNamedArguments ? last : new Fields();
  }

  get positional(): readonly Value[] {
    const last = this.args.at(-1);
    return last instanceof Fields && last.isNamedArguments ? this.args.slice(0, -1) : this.args;
  }

  /** An argument by its position or its keywords; null if it is not given. */
  argument(index: number, ...keywords: string[]): Value {
    const { positional } = this;
    return index < positional.length ? positional[index] : keywords.length > 0 ? this.named.get(...keywords) : null;
  }

  nameAt(index: number, ...keywords: string[]): string {
    return nameIn(this.argument(index, ...keywords));
  }

  /** The options that may stand from this position on. */
  options(from: number): Fields {
    const rest = this.args.slice(from);
    const given = rest.find((value) => value instanceof Fields);
    return fieldsIn(given ?? (rest.length > 0 && isUnknown(rest[0]) ? undefined : null));
  }

  /** The block, or else the last argument that is a function. */
  get callback(): Value {
    return this.block ?? this.args.findLast((value) => value instanceof Closure || typeof value === 'function') ?? null;
  }

  /** Calls a function from here. */
  run(callee: Value, ...args: Value[]): Value {
    return callee === null ? null : this.runner.invoke(callee, this.with(args));
  }

  with(args: readonly Value[], name = this.name, block: Value = null): Call {
    return new Call(this.runner, this.language, name, args, this.span, block, this.isDiscarded);
  }

  /** A call from here whose result nothing uses. */
  discarding(args: readonly Value[], name: string): Call {
    return new Call(this.runner, this.language, name, args, this.span, null, true);
  }

  text(text: string): Text {
    return Text.of(text, this.span);
  }
}

export function isUnknown(value: Value): value is undefined | Foreign {
  return value === undefined || value instanceof Foreign;
}

export function truthOf(value: Value): boolean | undefined {
  if (isUnknown(value)) return undefined;
  return value !== null && value !== false;
}

export function textIn(value: Value): string | undefined {
  return value instanceof Text ? value.text : typeof value === 'number' ? String(value) : undefined;
}

/** A name, with a placeholder where it is unknown. */
export function nameIn(value: Value): string {
  return textIn(value) ?? placeholderFor(value);
}

/** One name or a list of them. */
export function namesIn(value: Value): string[] {
  return listIn(value).map(nameIn);
}

export function listIn(value: Value): Value[] {
  return Array.isArray(value) ? value : value === null ? [] : [value];
}

export function fieldsIn(value: Value): Fields {
  if (value instanceof Fields) return value;
  const empty = new Fields();
  empty.isOpen = isUnknown(value);
  return empty;
}

const SETTING = /^(?:\$|process\.env\.|os\.environ\.|ENV\.|django\.conf\.settings\.)(\w+)$/;

/** A setting is the same wherever it is read, so it keeps its name. */
export function placeholderFor(value: Value): string {
  const name = value instanceof Foreign ? SETTING.exec(value.path)?.[1] : undefined;
  return name === undefined ? HOLE : `\${${name}}`;
}

export function isSetting(value: Value): boolean {
  return placeholderFor(value) !== HOLE;
}

/** A value as it reads inside a string, at this place. */
export function piecesOf(value: Value, place: Span): readonly Piece[] {
  if (value instanceof Text) return value.pieces;
  if (value instanceof Handle && value.traits.sql !== undefined) return piecesOf(value.traits.sql, place);
  const isPlain = typeof value === 'number' || typeof value === 'boolean';
  return [{ text: isPlain ? String(value) : value === null ? '' : placeholderFor(value), place }];
}

/** A table's row, whatever name the code under review asks for. */
export function rowOf<Row>(table: Readonly<Record<string, Row>> | undefined, name: string): Row | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}
