const MOST_SHOWN = 4;

/** `a`, `a and b`, `a, b and c`; a long list is cut short. */
export function listOf(words: readonly string[]): string {
  const shown =
    words.length > MOST_SHOWN ? [...words.slice(0, MOST_SHOWN - 1), `${words.length - MOST_SHOWN + 1} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1) ?? ''}` : shown.join('');
}

export function capitalized(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** A whole number with its thousands marked, as in `12,500`. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** The noun as it goes with this count: `column` or `columns`. */
export function inflect(noun: string, count: number, several = `${noun}s`): string {
  return Math.round(count) === 1 ? noun : several;
}

/** `1 row`, `12,500 rows`. */
export function plural(count: number, noun: string, several?: string): string {
  return `${formatCount(count)} ${inflect(noun, count, several)}`;
}
