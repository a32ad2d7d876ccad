export type Comparer = (first: string, second: string) => number;

/** Order by code unit, as most tools sort: `10_` comes before `2_`. */
export const byName: Comparer = (first, second) => (first < second ? -1 : first > second ? 1 : 0);

const padNumbers = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(24, '0'));

const leadingNumber = (name: string): number => Number(/^\d{1,24}(?!\d)/.exec(name)?.[0]);

/** Natural order: `2_` comes before `10_`. */
export const byNumber: Comparer = (first, second) =>
  // Most names start with their number, which decides. NaN counts as no answer.
  leadingNumber(first) - leadingNumber(second) ||
  byName(padNumbers(first), padNumbers(second)) ||
  byName(first, second);

/** `V1__` before `V1.2__` before `V1_10__`, whatever their folders, and repeatable `R__` files last. */
export const byFlywayVersion: Comparer = (first, second) => byName(flywayKey(first), flywayKey(second));

function flywayKey(name: string): string {
  const [, version, description = name] = /(?:^|\/)(?:V([\d._]*\d)|R)__(.*)/i.exec(name) ?? [];
  return version === undefined ? `R${description}` : `${padNumbers(version.replaceAll('_', '.'))} ${description}`;
}
