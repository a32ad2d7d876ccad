import type { Span } from '../../base/source';
import type { Entry } from './entry';
import { foldCase, javaPattern } from './java-pattern';

/** One comma-separated part of a value, trimmed. */
export interface ListItem {
  readonly text: string;
  readonly span: Span;
  /** Where it starts in the decoded value. */
  readonly offset: number;
}

/** An entry of an include or exclude list. */
export interface NamePattern extends ListItem {
  /** The name that it spells, if its only special characters are dots. */
  readonly literal: string | undefined;
  /** Undefined for a regular expression that cannot be evaluated. */
  matches(name: string): boolean | undefined;
}

export function itemsOf({ contents }: Entry): ListItem[] {
  if (!contents) return [];
  return [...contents.text.matchAll(/(?:\\[^]?|[^,\\])+/g)].flatMap(({ index, 0: part }) => {
    const text = part.trim();
    const offset = index + part.indexOf(text);
    return text === '' ? [] : { text, offset, span: contents.span(offset, offset + text.length) };
  });
}

export function patternOf(item: ListItem): NamePattern {
  const { text } = item;
  const test = javaPattern(text);
  const isLiteral = /^(?:\\\.|[^\\^$|?*+()[\]{}])+$/.test(text);
  return { ...item, literal: isLiteral ? text.replaceAll('\\.', '.') : undefined, matches: (name) => test?.(name) };
}

/** An include or exclude list. */
export class NameList {
  /** Empty where the value is unknown. */
  readonly patterns: readonly NamePattern[];
  readonly #literals: ReadonlySet<string>;

  constructor(readonly entry: Entry) {
    this.patterns = entry.value === undefined ? [] : itemsOf(entry).map(patternOf);
    this.#literals = new Set(this.patterns.flatMap(({ literal }) => (literal ? foldCase(literal) : [])));
  }

  has(name: string): boolean | undefined {
    if (this.#literals.has(foldCase(name))) return true;
    const answers = this.patterns.map((pattern) => pattern.matches(name));
    return (
      answers.includes(true) || (this.entry.value === undefined || answers.includes(undefined) ? undefined : false)
    );
  }
}

/** A name as an entry that matches it. Plain dots are left as they are, as most configs have them. */
export function patternFor(name: string): string {
  return name.replace(/[\\^$|?*+()[\]{},]/g, '\\$&');
}
