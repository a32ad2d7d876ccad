/** Text from a file or a server must not start a line, steer the terminal or reverse what follows. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (char) => (char === '\t' ? ' ' : '\uFFFD'));
}
