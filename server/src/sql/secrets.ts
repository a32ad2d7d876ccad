import { endOfLine } from './lexer';

// Each pattern's last group is the secret. They read SQL text, where a connection string's quotes are doubled.
const SECRETS = [
  /(password\s*=\s*)(''(?:\\''|[^']|'''')*''(?!')|''[^\r\n]*|\\'[^']*'|'(?![\s;)]|$)(?:[^']|'')*'?|(?:\\.|[^\s']|'')+)/gi,
  /(:\/\/[^\s:@/']*:)((?:[^\s']|'')*)(?=@)/g,
  /(\bpassword\s+)(e?'(?:[^']|'')*'?|(\$\w*\$)[^]*?\3)/gi,
];

/** A line of SQL with every password in it starred out, at the same length. */
export function lineWithoutSecrets(text: string, start: number): string {
  const end = endOfLine(text, start);
  // A password may start on a line above, or go on below.
  const from = Math.max(0, start - 500);
  let context = text.slice(from, end + 500);
  for (const pattern of SECRETS) {
    context = context.replace(pattern, (_, lead: string, secret: string) => lead + secret.replace(/[^\r\n]/g, '*'));
  }
  return context.slice(start - from, end - from);
}

export function mayHoldSecret(text: string): boolean {
  return /password|:\/\/.*@/i.test(text);
}
