// The part of Java's regular expressions that means the same in JavaScript, and cannot take long on a table's name.

const TOKEN = /\\[^]|\[\^?(?:\\[^]|[^\]\\])*\]|\((?:\?[:!=])?|[*+?]\??|\{\d{1,2}\}|[^]/gu;
const CLASS_PART = /(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d)|\\[dwDW]|\\[^\w\s]|[^[&\\-]|^-|-$/gy;
// How many ways a repetition can match is at most a name's length, and seldom more than this.
const WAYS_TO_REPEAT = 32;
const MOST_WAYS = 4 * WAYS_TO_REPEAT ** 3;

/** Java ignores the case of ASCII letters only. */
export function foldCase(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** A test of a whole name, in any letter case. Undefined for a pattern that cannot be evaluated exactly and quickly. */
export function javaPattern(pattern: string): ((name: string) => boolean) | undefined {
  const tokens = pattern.match(TOKEN) ?? [];
  const translated = tokens.map(translate);
  if (translated.includes(undefined) || waysToMatch(tokens) > MOST_WAYS) return undefined;
  try {
    const expression = new RegExp(`^(?:${translated.join('')})$`, 'u');
    return (name) => expression.test(foldCase(name));
  } catch {
    return undefined;
  }
}

const literal = (char: string): string => `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`;

function translate(token: string): string | undefined {
  if (/^\\[dwDW]$/.test(token)) return token;
  if (token.startsWith('\\')) return /^\\[^a-zA-Z\d]$/.test(token) ? literal(token.slice(1)) : undefined;
  if (token === ']' || token === '}') return literal(token);
  if (!token.startsWith('[')) return foldCase(token);
  const [, negation = '', body = ''] = /^\[(\^?)([^]+)\]$/.exec(token) ?? [];
  const parts = body.match(CLASS_PART) ?? [];
  if (body === '' || token === '[^]' || parts.join('') !== body) return undefined;
  const members = parts.map((part) => (part === '-' ? literal(part) : (translate(part) ?? literal(part))));
  return `[${negation}${members.join('')}]`;
}

/** An upper bound of the paths that a backtracking matcher may try. */
function waysToMatch(tokens: readonly string[]): number {
  const outer: { sum: number; product: number }[] = [];
  let group = { sum: 0, product: 1 };
  let last = 1;
  for (const token of tokens) {
    if (/^[*+{]/.test(token)) last = last > 1 ? Infinity : token.startsWith('{') ? 1 : WAYS_TO_REPEAT;
    else if (token.startsWith('?')) last++;
    else {
      group.product *= last;
      last = 1;
      if (token === '|') group = { sum: group.sum + group.product, product: 1 };
      else if (token.startsWith('(')) {
        outer.push(group);
        group = { sum: 0, product: 1 };
      } else if (token === ')') {
        const enclosing = outer.pop();
        if (!enclosing) return Infinity;
        last = group.sum + group.product;
        group = enclosing;
      }
    }
  }
  // The alternatives of the whole pattern cost only their sum, as the entries of a list do.
  return group.sum + group.product * last;
}
