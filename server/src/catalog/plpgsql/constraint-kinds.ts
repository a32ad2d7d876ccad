import type { Effect } from '../model/unfollowed';

const KINDS = [
  { aspects: ['key', 'lost-key'], asked: /'(?:p|primary key)'|\bprimary\s+key\b|\bindisprimary\b/i },
  { aspects: ['foreign-keys'], asked: /'(?:f|foreign key)'/i },
];

/**
 * Code that picks constraints by their kind, as with `contype = 'c'`, adds and drops no others. `code` is the whole
 * block, so any mention of a kind keeps its effects.
 */
export function withinConstraintKinds(effects: readonly Effect[], code: string): readonly Effect[] {
  if (!/\b(?:contype|constraint_type)\s*(?:=|in\s*\()\s*'/i.test(code)) return effects;
  const excluded = KINDS.flatMap(({ aspects, asked }) => (asked.test(code) ? [] : aspects));
  return effects.filter(({ aspect }) => !excluded.includes(aspect));
}
