import { builtinFunctions, builtinOperators, builtinType, type Signature } from '../../postgres/builtins';
import { arrayOf, categoryOf, commonType, convertsImplicitly, elementOf, isPreferred, UNTYPED } from './types';

type ArgumentTypes = readonly (string | undefined)[];

/** An overload with its polymorphic types filled in. Undefined stands for a type that nothing decides. */
export interface Overload {
  readonly signature: Signature;
  readonly parameters: ArgumentTypes;
  readonly result: string | undefined;
}

interface Candidate extends Overload {
  /** The declared type of each argument. */
  readonly declared: readonly string[];
}

export interface Resolution {
  /** None where nothing fits. Several where the call is ambiguous, or an argument's type is not known. */
  readonly overloads: readonly Overload[];
  readonly isExact: boolean;
}

const resolutions = new Map<string, Resolution>();

/** As in func_get_detail and oper. An operator's name is its symbol. */
export function resolve(what: 'function' | 'operator', name: string, args: ArgumentTypes, version: number): Resolution {
  const signatures = what === 'function' ? builtinFunctions(name, version) : builtinOperators(name, version);
  if (signatures.length === 0) return { overloads: [], isExact: false };
  const key = `${version} ${name}(${args.join()})${args.length}`;
  let resolution = resolutions.get(key);
  if (!resolution) {
    const candidates = signatures.flatMap((signature) => fit(signature, args, version) ?? []);
    const sought = what === 'operator' ? withUntypedAlike(args) : args;
    const exact = candidates.find(({ declared }) => declared.every((type, at) => type === sought[at]));
    const known = args.filter((type) => type !== undefined);
    const best = known.length < args.length ? candidates : chooseBest(candidates, known, version);
    resolution = { overloads: exact ? [exact] : best, isExact: exact !== undefined };
    resolutions.set(key, resolution);
  }
  return resolution;
}

/** Takes untyped literals to have the type of the other arguments, if those have just one. */
function withUntypedAlike<Type extends string | undefined>(args: readonly Type[]): readonly Type[] {
  const typed = [...new Set(args)].filter((type) => type !== UNTYPED);
  return typed.length === 1 ? args.map((type) => typed[0] ?? type) : args;
}

function fit(signature: Signature, args: ArgumentTypes, version: number): Candidate | undefined {
  const { parameters, variadic, defaults } = signature;
  if (args.length < parameters.length - defaults || (args.length > parameters.length && !variadic)) return undefined;
  const declared = args.map((_, at) => (variadic && at >= parameters.length - 1 ? variadic : (parameters[at] ?? '')));
  const fitsPlainly = declared.every((type, at) => {
    const arg = args[at];
    return arg === undefined || type.startsWith('any') || convertsImplicitly(arg, type, version);
  });
  const concrete = fitsPlainly ? bindPolymorphic(declared, args, version) : undefined;
  return concrete && { signature, declared, parameters: declared.map(concrete), result: concrete(signature.result) };
}

/** As in check_generic_type_consistency. Gives the real type behind each declared one, if the arguments agree. */
function bindPolymorphic(
  declared: readonly string[],
  args: ArgumentTypes,
  version: number,
): ((type: string) => string | undefined) | undefined {
  const exact: string[] = [];
  const compatible: string[] = [];
  const given = new Map<string, string>();
  for (const [at, type] of declared.entries()) {
    const arg = args[at];
    if (type === 'anyenum' && arg !== undefined) return undefined;
    if (!type.startsWith('any') || type === 'any' || arg === undefined || arg === UNTYPED) continue;
    const element = elementBehind(type, arg);
    if (element === undefined) return undefined;
    (type.startsWith('anycompatible') ? compatible : exact).push(element);
    given.set(type, arg);
  }
  const common = compatible.length > 0 ? commonType(compatible, version) : undefined;
  if (new Set(exact).size > 1 || typeof common === 'object') return undefined;
  const needsArray = (element: string | undefined, parameter: string): boolean =>
    element !== undefined && elementOf(element) !== undefined && declared.includes(parameter);
  if (needsArray(exact[0], 'anyarray') || needsArray(common, 'anycompatiblearray')) return undefined;
  return (type) => {
    if (!type.startsWith('any')) return type;
    if (type === 'any' || args.includes(undefined)) return undefined;
    if (type.endsWith('range')) return given.get(type);
    const element = type.startsWith('anycompatible') ? common : exact[0];
    return element && isArrayParameter(type) ? arrayOf(element) : element;
  };
}

function isArrayParameter(type: string): boolean {
  return type === 'anyarray' || type === 'anycompatiblearray';
}

/** What an argument makes of `anyelement`, or undefined if the parameter does not take it. */
function elementBehind(parameter: string, arg: string): string | undefined {
  if (isArrayParameter(parameter)) return elementOf(arg);
  if (parameter.endsWith('nonarray')) return elementOf(arg) ? undefined : arg;
  if (!parameter.endsWith('range')) return arg;
  const range = builtinType(arg)?.range;
  return range?.form === (parameter.endsWith('multirange') ? 'multirange' : 'range') ? range.subtype : undefined;
}

/** Chooses among overloads as the server's func_select_candidate does. */
function chooseBest(candidates: readonly Candidate[], args: readonly string[], version: number): readonly Candidate[] {
  const keepMost = (from: readonly Candidate[], suits: (type: string, arg: string) => boolean): Candidate[] => {
    const scores = from.map(({ declared }) => args.filter((arg, at) => suits(declared[at] ?? '', arg)).length);
    return from.filter((_, at) => scores[at] === Math.max(...scores));
  };
  const closest = keepMost(
    keepMost(candidates, (type, arg) => type === arg),
    (type, arg) => type === arg || (isPreferred(type) && categoryOf(type) === categoryOf(arg)),
  );
  const best = suitingUntyped(closest, args);
  if (best.length <= 1) return best;
  const alike = withUntypedAlike(args);
  const taking = best.filter(({ signature }) => fit(signature, alike, version));
  return taking.length === 1 ? taking : best;
}

/** An untyped literal goes to a string if one is on offer, else to the only category, and there to a preferred type. */
function suitingUntyped(candidates: readonly Candidate[], args: readonly string[]): readonly Candidate[] {
  let kept = candidates;
  for (const [at, arg] of args.entries()) {
    if (arg !== UNTYPED) continue;
    const offered = candidates.map(({ declared }) => declared[at] ?? '');
    const categories = new Set(offered.map(categoryOf));
    if (categories.size > 1 && !categories.has('S')) return candidates;
    const inCategory = categories.size > 1 ? offered.filter((type) => categoryOf(type) === 'S') : offered;
    const wanted = inCategory.some(isPreferred) ? inCategory.filter(isPreferred) : inCategory;
    kept = kept.filter(({ declared }) => wanted.includes(declared[at] ?? ''));
  }
  return kept.length > 0 ? kept : candidates;
}
