import type { Finding } from '../../review/finding';

/** These say that a stream has stopped, and not why. */
const SYMPTOMS = ['subscription-failing', 'slot-inactive'];

/** Warnings that are why a stream has stopped, once the row or change that they warn of has come. */
const MAY_STALL = [
  'slot-missing',
  'unknown-publication',
  'filter-can-fail',
  'subscriber-rejects-rows',
  'split-unique-conflict',
  'copy-into-filled-table',
  'apply-search-path',
  'truncate-blocked',
];

/** Errors, then warnings that can stop a stream, then what they lead to, then other warnings, then notes. */
export function causesFirst(findings: readonly Finding[]): Finding[] {
  const rank = ({ rule, severity }: Finding): number => {
    if (severity === 'info') return 4;
    if (SYMPTOMS.includes(rule)) return 2;
    return severity === 'error' ? 0 : MAY_STALL.includes(rule) ? 1 : 3;
  };
  return findings.toSorted((a, b) => rank(a) - rank(b));
}
