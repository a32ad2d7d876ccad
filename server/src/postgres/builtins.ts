import { lastAtOrBefore } from '../base/search';
import generated from './builtins.generated.json';
import { NEWEST_VERSION } from './versions';

/** A type goes by its name in `pg_type`, and an array by its element's with `[]`. */
export interface BuiltinType {
  /** The type's name as the server's messages spell it. */
  readonly display: string;
  /** `pg_type.typcategory`. */
  readonly category: string;
  readonly isPreferred: boolean;
  readonly isCollatable: boolean;
  /** Whether the type has a default btree or hash operator class. */
  readonly hasEquality: boolean;
  readonly range: { form: 'range' | 'multirange'; subtype: string } | undefined;
}

/** One overload of a function or an operator. */
export interface Signature {
  readonly parameters: readonly string[];
  readonly result: string;
  readonly kind: 'plain' | 'aggregate' | 'window' | 'set-returning';
  readonly isImmutable: boolean;
  /** A NULL argument gives NULL. */
  readonly isStrict: boolean;
  /** How many of the last parameters may be left out. */
  readonly defaults: number;
  /** The type of each argument that a last, variadic parameter takes. */
  readonly variadic: string | undefined;
}

export interface BuiltinCast {
  readonly target: string;
  readonly isImplicit: boolean;
  readonly method: 'function' | 'binary' | 'text';
  readonly isImmutable: boolean;
}

/** A section has a line for each name, in order: the name, a space and its entries. */
export function nameAndEntries(line: string): [name: string, entries: string] {
  const space = line.indexOf(' ');
  return [line.slice(0, space), line.slice(space + 1)];
}

/** Finds and decodes a name's line when it is first asked for, which keeps start-up quick. */
function lookup<Entry>(
  lines: readonly string[],
  decode: (fields: string[]) => Entry,
): (name: string, version?: number) => readonly Entry[] {
  const decoded = new Map<string, Map<number, Entry[]>>();
  return (name, wanted = NEWEST_VERSION) => {
    const version = Math.min(wanted, NEWEST_VERSION);
    const known = decoded.get(name)?.get(version);
    if (known) return known;
    const lineAt = (index: number): string => lines[index] ?? '';
    const [found, encoded] = nameAndEntries(lineAt(lastAtOrBefore(lines.length, lineAt, `${name} \uffff`)));
    if (found !== name) return [];
    const entries = encoded.split(';').flatMap((entry) => {
      const [fields = '', versions] = entry.split('@');
      return versions === undefined || versions.includes(String(version)) ? [decode(fields.split('|'))] : [];
    });
    decoded.set(name, (decoded.get(name) ?? new Map<number, Entry[]>()).set(version, entries));
    return entries;
  };
}

function decodeSignature([parameters = '', result = '', traits = '', defaults = '', variadic]: string[]): Signature {
  const ordinary = traits.includes('s') ? 'set-returning' : 'plain';
  return {
    parameters: parameters ? parameters.split(',') : [],
    result,
    kind: traits.includes('a') ? 'aggregate' : traits.includes('w') ? 'window' : ordinary,
    isImmutable: !traits.includes('m'),
    isStrict: !traits.includes('n'),
    defaults: Number(defaults),
    variadic,
  };
}

const types = lookup(generated.types, ([display = '', category = '', traits = '', subtype]): BuiltinType => ({
  display,
  category,
  isPreferred: traits.includes('p'),
  isCollatable: traits.includes('c'),
  hasEquality: traits.includes('e'),
  range: subtype === undefined ? undefined : { form: traits.includes('m') ? 'multirange' : 'range', subtype },
}));

const collations = lookup(generated.collations, ([provider]) => provider);

export const builtinFunctions = lookup(generated.functions, decodeSignature);

export function builtinFunctionNames(): string[] {
  return generated.functions.map((line) => nameAndEntries(line)[0]);
}

/** A prefix operator has one parameter. */
export const builtinOperators = lookup(generated.operators, decodeSignature);

export const builtinCastsFrom = lookup(generated.casts, ([target = '', context, method, traits]): BuiltinCast => ({
  target,
  isImplicit: context === 'i',
  method: method === 'f' ? 'function' : method === 'b' ? 'binary' : 'text',
  isImmutable: traits !== 'm',
}));

export function builtinType(name: string): BuiltinType | undefined {
  return types(name)[0];
}

/** Whether a name in `pg_type`, such as `int8`, is a built-in type's. */
export function isBuiltinType(name: string): boolean {
  return builtinType(name) !== undefined;
}

/** Whether every server of this version has the collation, whatever its operating system. */
export function isBuiltinCollation(name: string, version?: number): boolean {
  return collations(name, version).length > 0;
}
