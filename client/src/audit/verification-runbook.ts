import { plural, type Remark, type Runbook } from '../../../server/src/api/diagnosis';
import { findingRemark } from '../../../server/src/api/language';
import { liveScript, type Verification } from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import { describeFailure } from './audit-findings';

const MARKS = { differs: 'error', unverified: 'warning', equal: 'ok' } as const;
const WORST_FIRST: readonly Remark['severity'][] = Object.values(MARKS);

export function verificationRunbook(report: Verification, { id, name }: SavedConnection, now: Date): Runbook {
  const { tables, summary, findings, failures, unchecked, subject } = report;
  const isOfTable = (message: string): boolean => tables.some(({ notes }) => notes.includes(message));
  const gaps = [...failures.filter(({ message }) => !isOfTable(message)).map(describeFailure), ...unchecked];
  const lines = tables.map(({ status }, at): Remark => ({ severity: MARKS[status], text: summary[at] ?? '' }));
  return {
    title: `Verify ${name}`,
    summary: { ...verdictOf(report), details: [`Compared ${subject} at ${now.toLocaleTimeString()}.`] },
    sections: [
      {
        heading: 'Differences',
        remarks: findings.map((finding) => findingRemark(finding, (steps) => liveScript(report, steps))),
      },
      { heading: 'Not compared', remarks: gaps.map((text) => ({ severity: 'warning', text })) },
      {
        heading: 'Tables',
        remarks: lines.sort((a, b) => WORST_FIRST.indexOf(a.severity) - WORST_FIRST.indexOf(b.severity)),
      },
    ],
    action: { title: 'Verify Again', command: 'replint.verifyConnection', arguments: [{ id }] },
  };
}

function verdictOf({ tables, isInterrupted }: Verification): Remark {
  const count = (status: keyof typeof MARKS): number => tables.filter((table) => table.status === status).length;
  const all = plural(tables.length, 'table');
  const sentences = [
    isInterrupted && 'Cancelled.',
    count('differs') > 0 && `The rows differ in ${count('differs')} of ${all}.`,
    count('unverified') > 0 && `${count('unverified')} of ${all} could not be compared to the end.`,
    count('equal') === tables.length && `The subscriber has the publisher's rows in ${all}.`,
  ];
  const severity = count('differs') > 0 ? 'error' : count('unverified') > 0 ? 'warning' : 'ok';
  return { severity, text: sentences.filter(Boolean).join(' ') };
}
