import { appendTo } from '../base/collections';
import type { Edit } from '../base/edits';
import type { SourceFile } from '../base/source';
import type { Finding } from './finding';

/** Each finding's first safe fix. One that collides with an earlier one is left for the next round. */
export function safeEdits(findings: readonly Finding[]): Edit[] {
  const taken = new Map<SourceFile, Edit[]>();
  const near = ({ span }: Edit): Edit[] =>
    taken.get(span.file)?.filter((other) => other.span.start <= span.end && span.start <= other.span.end) ?? [];
  const isSame = (first: Edit, second: Edit): boolean =>
    first.span.start === second.span.start && first.span.end === second.span.end && first.text === second.text;
  for (const finding of findings) {
    const fix = finding.fixes().find(({ safety, edits }) => safety === 'safe' && edits.length > 0);
    const fresh = fix?.edits.filter((edit) => !near(edit).some((other) => isSame(edit, other))) ?? [];
    if (fresh.some((edit) => near(edit).length > 0)) continue;
    for (const edit of fresh) appendTo(taken, edit.span.file, edit);
  }
  return [...taken.values()].flat();
}
