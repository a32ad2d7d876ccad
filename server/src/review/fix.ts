import type { Edit } from '../rules/rule';
import { appendTo } from '../sql/groups';
import type { SourceFile } from '../sql/source';
import type { Finding } from './finding';

/** Edits at one place apply in the order given. */
export function inTextOrder(edits: readonly Edit[]): Edit[] {
  return edits.toSorted((first, second) => first.span.start - second.span.start || first.span.end - second.span.end);
}

/** `text` is that of the one file that all the edits are in. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = '';
  let done = 0;
  for (const { span, text: replacement } of inTextOrder(edits)) {
    result += text.slice(done, span.start) + replacement;
    done = span.end;
  }
  return result + text.slice(done);
}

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
