import type { TextFix } from '../../base/edits';
import type { Option, Statement } from '../../sql/command';

/** Appends `name = value` to a statement's WITH list, which it starts if there is none. */
export function addOption(
  { span }: Statement,
  options: readonly Option[],
  setting: string,
  safety: TextFix['safety'],
): TextFix {
  const last = options.at(-1);
  const at = last?.span.end ?? span.end - (span.file.text[span.end - 1] === ';' ? 1 : 0);
  const text = last ? `, ${setting}` : ` WITH (${setting})`;
  return { title: `Add ${setting}`, safety, edits: [{ span: { file: span.file, start: at, end: at }, text }] };
}
