import { aroundPlaceholders } from '../../sql/templates';

/** Which objects some text may mean, as a condition on their names. `undefined` is a condition that cannot be told. */
export type NameTest =
  | boolean
  | undefined
  | { readonly all: readonly NameTest[] }
  | { readonly any: readonly NameTest[] }
  | { readonly not: NameTest }
  /** Fails where the inner test cannot be told. */
  | { readonly surely: NameTest }
  | { readonly of: 'name' | 'schema'; readonly is: string | RegExp };

/** A table, a publication or a subscription. A part that is left out may be any. */
export interface NamedObject {
  readonly name?: string;
  readonly schema?: { readonly name: string };
}

export function passes(test: NameTest, object: NamedObject): boolean | undefined {
  if (typeof test !== 'object') return test;
  if ('of' in test) {
    const text = test.of === 'name' ? object.name : object.schema?.name;
    return text === undefined ? undefined : typeof test.is === 'string' ? test.is === text : test.is.test(text);
  }
  if ('surely' in test) return passes(test.surely, object) === true;
  if ('not' in test) {
    const answer = passes(test.not, object);
    return answer === undefined ? undefined : !answer;
  }
  const isAny = 'any' in test;
  const answers = (isAny ? test.any : test.all).map((part) => passes(part, object));
  return answers.includes(isAny) ? isAny : answers.includes(undefined) ? undefined : !isAny;
}

export const mayPass = (test: NameTest, object: NamedObject): boolean => passes(test, object) !== false;

/** The one name that can pass, if the test spells it out. */
export function onlyNameOf(test: NameTest): string | undefined {
  if (typeof test !== 'object') return undefined;
  if ('surely' in test) return onlyNameOf(test.surely);
  if ('all' in test) return test.all.map(onlyNameOf).find((name) => name !== undefined);
  return 'of' in test && test.of === 'name' && typeof test.is === 'string' ? test.is : undefined;
}

/** Text that is equal for equal tests. */
export function fingerprintOf(...tests: NameTest[]): string {
  return JSON.stringify(tests, (_, value: unknown) => (value instanceof RegExp ? [String(value)] : value));
}

// Each wildcard multiplies the time that a failed match may take.
const MOST_WILDCARDS = 4;

/** Matches the names that have these parts, with any text between them. `one` stands for any one character. */
export function wildcardTest(of: 'name' | 'schema', parts: readonly string[], flags = '', one?: string): NameTest {
  if (parts.length > MOST_WILDCARDS + 1) return undefined;
  const escaped = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const source = escaped.join('.*');
  return { of, is: new RegExp(`^${one === undefined ? source : source.replaceAll(one, '.')}$`, `s${flags}`) };
}

/** A name as written, in which a placeholder may or may not turn out to fit. */
export function testOfName(of: 'name' | 'schema', text: string): NameTest {
  const parts = aroundPlaceholders(text);
  if (parts.length === 1) return { of, is: text };
  return parts.every((part) => part === '') ? undefined : { all: [wildcardTest(of, parts, 'i'), undefined] };
}
