import type { SourceFile, Span } from '../base/source';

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

const hiddenSpans = new WeakMap<SourceFile, readonly Span[]>();

/** Notes where a file that is not SQL has its secrets. */
export function hideInReports(file: SourceFile, secrets: readonly Span[]): void {
  hiddenSpans.set(file, secrets);
}

/** Whether a config's key, or the text around it, suggests a value that is never to be shown. */
export function namesSecret(text: string): boolean {
  return /pass(?:w|phrase|\b)|pwd|secret|token|credential|jaas|user.info|(?:api|access|private|account).?key/i.test(
    text,
  );
}

const starred = (secret: string): string => secret.replace(/[^\r\n]/g, '*');

/** A span's text with every password in it starred out, at the same length. */
export function withoutSecrets({ file, start, end }: Span): string {
  // A password may start before the span, or go on after it.
  const from = Math.max(0, start - CONTEXT);
  let text = maskSecrets(file.text.slice(from, end + CONTEXT)).slice(start - from, end - from);
  for (const secret of hiddenSpans.get(file) ?? []) {
    const [first, last] = [Math.max(0, secret.start - start), Math.max(0, secret.end - start)];
    text = text.slice(0, first) + starred(text.slice(first, last)) + text.slice(last);
  }
  return text;
}

export function maskSecrets(text: string): string {
  const mask = (_: string, lead: string, secret: string): string => lead + starred(secret);
  return SECRETS.reduce((masked, pattern) => masked.replace(pattern, mask), text);
}

export function mayHoldSecret(text: string): boolean {
  return new RegExp(`password|${KEYWORD}|://.*@`, 'i').test(text);
}
