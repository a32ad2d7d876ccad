// What templating tools leave in SQL.

/** `${x}`, `#{x}`, `{{ x }}`, `<%= x %>`, `%(x)s`, `$(x)` and `@x@`. */
const MARKED = String.raw`[$#]\{ ?[^}\s]* ?\}|\{\{.*?\}\}|<%[=-].*?%>|%\(\w+\)[sd]|\$\([A-Za-z_][\w.]*\)|@[A-Za-z_][\w.]*@`;
/** `{x}`, `{0}`, `%s` and `%X%`. In a string these may as well be an array or a pattern. */
const BARE = String.raw`\{[\w.]*\}|(?<![\w)\]%])%(?:[A-Z_]{2,}%|[sI](?![\w(%]))`;
/** DbUp's `$x$`. In code this is mostly a quote. */
const DOLLARS = String.raw`\$[A-Za-z_]\w*\$`;

/** The source of a pattern for the placeholders that cannot be mistaken for SQL. */
export const PLACEHOLDER = `${MARKED}|${BARE}`;

const IN_NAME = new RegExp(`${PLACEHOLDER}|${DOLLARS}`);
const IN_VALUE = new RegExp(`${MARKED}|${DOLLARS}`);

/** Whether a name or a setting has a part that a tool fills in. psql's `:name` is read as `${name}`. */
export function hasPlaceholder(text: string): boolean {
  return IN_NAME.test(text);
}

/** The same for a constant in an expression, where `'{a}'` is an array. */
export function isTemplatedValue(text: string): boolean {
  return IN_VALUE.test(text);
}

/** The fixed parts of a name, between its placeholders. */
export function aroundPlaceholders(text: string): string[] {
  return text.split(IN_NAME);
}

const BEFORE_NAME =
  /\b(?:table|publication|subscription|schema|exists|only|index|view|references|into|update|tablespace|connection|role)\s+$/i;

/** Whether the `$tag$` between these offsets stands where a name does, so that it opens no string. */
export function standsForName(text: string, start: number, end: number): boolean {
  if (end - start === 2) return false;
  const before = text.slice(Math.max(0, start - 24), start);
  const after = text.slice(end, end + 2);
  if (/^\.["$a-z_]/i.test(after) || BEFORE_NAME.test(before) || before.endsWith('.'))
    return !/\bconnection\s+$/i.test(before) || /^\s/.test(after);
  return /^;\s?$/.test(after) && /\b(?:to|from)\s+$/i.test(before);
}

/** A tag that yields no text of its own, in Go's templates (Helm), Jinja or ERB. */
export const TEMPLATE_TAG =
  /\{\{-?\s*(?:\/\*[^]*?\*\/\s*-?|(?:(?:if|else|end|range|with|define|block)\s|(?:else|end)(?=-?\})|\$\w+\s*:?=).*?)\}\}|\{%.*?%\}|\{#[^]*?#\}|<%-?\s*(?:#|(?:if|unless|elsif|else|end)\b|[\w.@[\]'" ,]+\bdo\b).*?%>/;

/** What a tag does to the text that follows it. */
export function branchWordOf(tag: string): 'if' | 'else' | 'endif' | undefined {
  const [, word = ''] = /^[{<][{%][-+]?\s*(\w*)/.exec(tag) ?? [];
  if (word.startsWith('end')) return 'endif';
  if (['else', 'elif', 'elsif'].includes(word)) return 'else';
  const opens = ['if', 'unless', 'for', 'range', 'with', 'define', 'block', 'macro'].includes(word);
  return opens || /^<%[^#]*\bdo\b/.test(tag) ? 'if' : undefined;
}
