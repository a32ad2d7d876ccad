import type { Span } from './source';

const CONTEXT = 2000;

// Each pattern's second group is the secret. They read SQL text, where a connection string's quotes are doubled.
const SECRETS = [
  /(password\s*=\s*)(''(?:\\''|[^']|'''')*''(?!')|''[^\r\n]*|\\'[^']*'|'(?![\s;)]|$)(?:[^']|'')*'?|(?:\\.|[^\s']|'')+)/gi,
  /(:\/\/[^\s:@/']*:)((?:[^\s']|'')*)(?=@)/g,
  /(\bpassword\s+)(e?'(?:[^']|'')*'?|(\$\w*\$)[^]*?\3)/gi,
];

/** A span's text with every password in it starred out, at the same length. */
export function withoutSecrets({ file, start, end }: Span): string {
  // A password may start before the span, or go on after it.
  const from = Math.max(0, start - CONTEXT);
  let context = file.text.slice(from, end + CONTEXT);
  for (const pattern of SECRETS) {
    context = context.replace(pattern, (_, lead: string, secret: string) => lead + secret.replace(/[^\r\n]/g, '*'));
  }
  return context.slice(start - from, end - from);
}

export function mayHoldSecret(text: string): boolean {
  return /password|:\/\/.*@/i.test(text);
}
