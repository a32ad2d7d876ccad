import type { Span } from '../base/source';

const CONTEXT = 2000;

// Loose enough for a misspelt or percent-encoded keyword.
const KEYWORD = String.raw`pas[\w%]{0,6}(?:rd|wd)\s*=\s*`;
// Within SQL's own quotes, within E'...', and within dollar quotes.
const QUOTED = String.raw`''(?:\\''|[^']|'''')*''(?!')|''[^\r\n]*|\\'[^']*'|'(?![\s;)]|$)(?:[^']|'')*'?`;
// A space that should have been quoted does not end it.
const BARE = String.raw`(?:[^'\r\n]|'')+?(?=\s+\w+\s*=|'(?!')|[\r\n]|$)`;

// Each pattern's second group is the secret.
const SECRETS = [
  // What format() or || fills in comes later in the statement.
  new RegExp(String.raw`(${KEYWORD}'*(?:%[sL]|\s*\|\|))([^;]*)`, 'gi'),
  new RegExp(`(${KEYWORD})(${QUOTED}|${BARE})`, 'gi'),
  /(:\/\/[^\s:@/']*:)((?:[^\s']|'')*)(?=@)/g,
  /(\bpassword\s+)(e?'(?:[^']|'')*'?|(\$\w*\$)[^]*?\3)/gi,
];

/** A span's text with every password in it starred out, at the same length. */
export function withoutSecrets({ file, start, end }: Span): string {
  // A password may start before the span, or go on after it.
  const from = Math.max(0, start - CONTEXT);
  return maskSecrets(file.text.slice(from, end + CONTEXT)).slice(start - from, end - from);
}

export function maskSecrets(text: string): string {
  const mask = (_: string, lead: string, secret: string): string => lead + secret.replace(/[^\r\n]/g, '*');
  return SECRETS.reduce((masked, pattern) => masked.replace(pattern, mask), text);
}

export function mayHoldSecret(text: string): boolean {
  return new RegExp(`password|${KEYWORD}|://.*@`, 'i').test(text);
}
