import type { Code } from '../syntax';
import { equals } from './operators';
import { type Call, Fields, Handle, isUnknown, nameIn, type Value } from './values';

/** What binding needs of the evaluator, within one scope. */
export interface Binder {
  evaluate(code: Code): Value;
  member(of: Value, key: Value | string): Value;
  set(name: string, value: Value): void;
  write(holder: Fields, name: string, value: Value): void;
}

type Answer = boolean | undefined;

const allOf = (answers: readonly Answer[]): Answer =>
  answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;

/** Gives a pattern's names their values, and says whether the pattern matches. */
export function bind(target: Code, value: Value, binder: Binder): Answer {
  switch (target.kind) {
    case 'name':
      binder.set(target.name, value);
      return true;
    case 'default':
      return bind(target.target, value === null ? binder.evaluate(target.value) : value, binder);
    case 'list': {
      const answers = target.items.map((item, at) => {
        if (item.kind === 'spread') return bind(item.value, Array.isArray(value) ? value.slice(at) : undefined, binder);
        return bind(item, Array.isArray(value) ? (at < value.length ? value[at] : null) : undefined, binder);
      });
      return Array.isArray(value)
        ? allOf([value.length === answers.length, ...answers])
        : isUnknown(value)
          ? undefined
          : false;
    }
    case 'record':
      for (const { key, value: item } of target.entries)
        bind(item, key ? binder.member(value, nameIn(binder.evaluate(key))) : undefined, binder);
      return undefined;
    case 'member': {
      const [holder, key] = [
        binder.evaluate(target.of),
        typeof target.key === 'string' ? target.key : nameIn(binder.evaluate(target.key)),
      ];
      if (holder instanceof Fields) binder.write(holder, key, value);
      if (holder instanceof Handle) holder.traits.assigned?.(key, value);
      return true;
    }
    case 'text':
    case 'constant':
      return equals(binder.evaluate(target), value);
    default:
      return undefined;
  }
}

/** Gives a function's parameters the call's arguments, and says whether they match. */
export function bindParameters(
  parameters: readonly Code[],
  given: readonly Value[],
  call: Call,
  binder: Binder,
): Answer {
  const { named } = call;
  const takesByName = parameters.some((each) => (each.kind === 'spread' && each.isNamed) || named.has(nameOf(each)));
  const byName = call.language === 'python' || (call.language === 'ruby' && takesByName);
  const args = byName && given.at(-1) === named ? given.slice(0, -1) : given;
  let next = 0;
  const answers = parameters.map((parameter) => {
    if (parameter.kind === 'spread' && parameter.isNamed) {
      const rest = named.merged();
      for (const other of parameters) rest.entries.delete(nameOf(other));
      return bind(parameter.value, rest, binder);
    }
    if (parameter.kind === 'spread') return bind(parameter.value, args.slice(next, (next = args.length)), binder);
    const isNamed = byName && (named.has(nameOf(parameter)) || next >= args.length);
    return bind(parameter, isNamed ? named.get(nameOf(parameter)) : next < args.length ? args[next++] : null, binder);
  });
  const required = parameters.filter(({ kind }) => kind !== 'default').length;
  return allOf([required <= args.length && args.length <= parameters.length, ...answers]);
}

export function nameOf(parameter: Code | undefined): string {
  const target = parameter?.kind === 'default' ? parameter.target : parameter;
  return target?.kind === 'name' ? target.name : '';
}
