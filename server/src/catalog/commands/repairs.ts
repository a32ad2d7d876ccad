import type { Option, Statement } from '../../sql/command';
import type { Repair } from '../events';

/** Appends `name = value` to a statement's WITH list, which it starts if there is none. */
export function addOption({ span }: Statement, options: readonly Option[], setting: string, isSafe: boolean): Repair {
  const last = options.at(-1);
  const at = last?.span.end ?? span.end - (span.file.text[span.end - 1] === ';' ? 1 : 0);
  const text = last ? `, ${setting}` : ` WITH (${setting})`;
  return { title: `Add ${setting}`, isSafe, edits: [{ span: { file: span.file, start: at, end: at }, text }] };
}
