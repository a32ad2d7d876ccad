// Patterns for statements whose ends one regular expression can find. Their bounds spare the engine's stack.

/** What starts a statement that matters to the catalog, at the start of a line. */
export const HEAD =
  '(?:(?:create|alter|drop)\\s+(?:or\\s+replace|unique|unlogged|temp|temporary|materialized|table|index|view|schema|type|' +
  'domain|function|procedure|extension|publication|subscription)\\b|do\\s*\\$|(?:begin|commit|rollback)\\s*;)';

const SPECIAL = `;'"$\\\\\\r\\n/-`;
const HARMLESS = `[\\r\\n](?![ \\t]*${HEAD})|-(?!-)|/(?!\\*)`;

/**
 * Up to and including the semicolon of a statement that holds no comment, no other statement's head and only short,
 * plain quotes. It has no other semicolon, and none of the `words` anywhere.
 */
export function plainStatement(words?: string): string {
  const quoted = (mark: string): string =>
    `${mark}${words ? `(?![^${mark}\\r\\n]*?\\b${words})` : ''}[^${mark};\\r\\n]*${mark}`;
  const filler = `[^${words ? '\\w' : ''}${SPECIAL}]*`;
  const word = words ? `(?!${words})\\w+\\b|` : '';
  return `(?:${filler}(?:${word}${HARMLESS}|(?<!e)${quoted("'")}|${quoted('"')})){0,500}${filler};`;
}
