/** Order by code unit, as most tools sort: `10_` comes before `2_`. */
export function byName(first: string, second: string): number {
  return first < second ? -1 : first > second ? 1 : 0;
}

/** Text whose order by code unit is the order of the names. */
export type SortKey = (name: string) => string;

export const asText: SortKey = (name) => name;

/** Natural order: `2_` comes before `2.1_`, and that before `10_`. */
export const asNumbers: SortKey = (name) =>
  name.replace(/(\d+)(\.(?=\d))?/g, (_, digits: string, dot?: string) => digits.padStart(24, '0') + (dot ? '~' : ''));

export function sortNames(names: readonly string[], keyOf: SortKey): string[] {
  return names
    .map((name) => ({ name, key: keyOf(name) }))
    .sort((first, second) => byName(first.key, second.key) || byName(first.name, second.name))
    .map(({ name }) => name);
}
