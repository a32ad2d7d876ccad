import { NEWEST_VERSION, OLDEST_VERSION } from '../../postgres/versions';
import { RULES } from '../../rules';
import type { Cursor } from '../cursor';
import type { Suggestion } from './suggestions';

export const SUPPRESSIONS: readonly Suggestion[] = [
  { label: 'replint-ignore', kind: 'keyword', detail: 'Silence rules for what follows' },
  { label: 'replint-ignore-file', kind: 'keyword', detail: 'Silence rules in this file' },
];

const DIRECTIVES: readonly Suggestion[] = [
  ...SUPPRESSIONS,
  { label: 'replint-node', kind: 'keyword', detail: 'Put the rest of the file on a database' },
];

/** `before` is the comment up to the word that is being typed. */
export function directiveSuggestions(before: string, typed: string, { topology }: Cursor): Suggestion[] {
  const body = before.replace(/^(?:--+|\/\*+)\s*/, '').toLowerCase();
  if (body === '') return typed.length >= 3 ? DIRECTIVES.filter(({ label }) => label.startsWith(typed)) : [];
  if (/^replint-node\s+$/.test(body)) {
    // The half-typed name is already a node of the review.
    const others = topology?.catalogs.map(({ node }) => node).filter((node) => node !== typed) ?? [];
    return [...new Set([...others, 'publisher', 'subscriber'])].map((label) => ({ label, kind: 'node' }));
  }
  if (!/^replint-node\s+\S+\s+$/.test(body)) return ruleSuggestions(body);
  return Array.from({ length: NEWEST_VERSION - OLDEST_VERSION + 1 }, (_, age) => ({
    label: String(NEWEST_VERSION - age),
    kind: 'value',
  }));
}

/** `body` is a comment in lower case, without its mark, up to the word that is being typed. */
export function ruleSuggestions(body: string): Suggestion[] {
  if (!/^replint-ignore(?:-file)?:?\s+(?:\w[\w-]*[\s,]+)*$/.test(body)) return [];
  const given = body.split(/[\s,]+/);
  return RULES.filter(({ id }) => !given.includes(id)).map(({ id, summary }) => ({
    label: id,
    kind: 'rule',
    detail: summary,
  }));
}
