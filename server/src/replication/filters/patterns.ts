const UNBALANCED_PARENTHESES = 'parentheses () not balanced';
const MAX_REPETITIONS = 255;

// One atom or quantifier: an escape, a bracket expression with its classes, a group's opening, a bound, or a character.
const TOKEN = /\\.?|\[\^?\]?(?:\[([:.=]).*?\1\]|\\.|[^\]])*(\])?|\((?:\?(?:[:=!]|<[=!]))?|\{(\d+)(?:,(\d*))?\}|./gs;

/** Why PostgreSQL cannot compile a regular expression, for the mistakes that are certain. */
export function regexFault(pattern: string): string | undefined {
  // A director or embedded options choose another syntax, and a comment may hold anything.
  if (/^\*\*\*|^\(\?[a-z]|\(\?#/.test(pattern)) return undefined;
  let depth = 0;
  let previous: 'nothing' | 'atom' | 'quantifier' = 'nothing';
  for (const [token, , closing, least, most] of pattern.matchAll(TOKEN)) {
    const isQuantifier = least !== undefined || ['*', '+', '?'].includes(token);
    if (isQuantifier && previous !== 'atom' && (previous === 'nothing' || token !== '?')) {
      return 'quantifier operand invalid';
    }
    if (Number(least) > (most ? Number(most) : MAX_REPETITIONS) || Number(most) > MAX_REPETITIONS) {
      return 'invalid repetition count(s)';
    }
    if (token.startsWith('[') && !closing) return 'brackets [] not balanced';
    if (/^\\[ghijklopqzCEFGHIJKLNOPQRTVX]?$/.test(token)) return 'invalid escape \\ sequence';
    if (token.startsWith('(')) depth++;
    if (token === ')' && --depth < 0) return UNBALANCED_PARENTHESES;
    previous = isQuantifier ? 'quantifier' : /^[(|^$]/.test(token) ? 'nothing' : 'atom';
  }
  return depth > 0 ? UNBALANCED_PARENTHESES : undefined;
}
