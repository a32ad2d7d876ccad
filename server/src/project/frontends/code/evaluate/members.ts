import type { Language } from '../syntax';
import { methodOf } from './methods';
import { type Call, Closure, Fields, Foreign, Handle, nameIn, type Native, rowOf, Text, type Value } from './values';

export function memberOf(of: Value, key: Value | string, language: Language): Value {
  if (Array.isArray(of))
    return typeof key === 'number'
      ? (of.at(key) ?? (key < of.length ? of[key] : null))
      : key === 'length'
        ? of.length
        : undefined;
  const name = typeof key === 'string' ? key : nameIn(key);
  if (of instanceof Foreign) return of.member(name);
  if (of instanceof Handle) {
    const { members, other } = of.traits;
    return members && Object.hasOwn(members, name) ? rowOf(members, name) : other?.(name);
  }
  if (of instanceof Text) return name === 'length' ? of.text.length : undefined;
  if (!(of instanceof Fields) || name.includes('${'))
    return of === null && language !== 'typescript' ? null : undefined;
  // A class has more than it shows if its base is out of sight.
  if (!of.has(name) && (of.bases.length > 0 || of.className !== undefined))
    return new Foreign(of.className ?? 'this').member(name);
  const value = of.get(name);
  return value instanceof Closure && !value.self ? new Closure(value.clauses, value.scope, of) : value;
}

/** The language's own method of this name, unless the receiver has one itself. */
export function methodCall(receiver: Value, name: string, language: Language): Native | undefined {
  if (receiver instanceof Fields && receiver.has(name)) return undefined;
  if (receiver instanceof Fields && receiver.className !== undefined)
    return name === 'new' ? (call) => call.runner.instantiate(receiver, call) : undefined;
  if (language === 'typescript' && /^(?:then|tap|catch|finally)$/.test(name)) return (call) => chain(receiver, call);
  if (receiver instanceof Closure || typeof receiver === 'function') {
    const skipped = language === 'typescript' ? 1 : 0;
    if (name === 'call') return (call) => call.run(receiver, ...call.args.slice(skipped));
    if (name === 'bind') return (bound) => (call) => bound.run(receiver, ...bound.args.slice(1), ...call.args);
  }
  // A library's `map` is not a list's.
  const isLibrary = receiver instanceof Foreign && /^(?:Promise|bluebird|async|Enum|Map|Keyword)$/.test(receiver.path);
  return receiver instanceof Handle || isLibrary ? undefined : methodOf(receiver, name);
}

/** Promises are taken to succeed, at once. */
function chain(promise: Value, call: Call): Value {
  const value = call.runner.awaited(promise);
  if (call.name === 'catch') return value;
  const result = call.runner.awaited(call.run(call.argument(0), value));
  return call.name === 'then' ? result : value;
}
