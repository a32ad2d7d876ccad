import type { Remark, Runbook } from '../../../server/src/api/diagnosis';
import { findingRemark, type ScriptWriter } from '../../../server/src/api/language';
import { type Cutover, liveScript } from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import { caveatsOf } from './audit-findings';

export function cutoverRunbook(report: Cutover, { id, name }: SavedConnection, now: Date): Runbook {
  const { isReady, checked, findings, outOfScope, writes, switchSteps, subject } = report;
  const scriptOf: ScriptWriter = (steps) => liveScript(report, steps);
  const checks = checked.map(({ what, passed }): Remark => {
    const [severity, answer] =
      passed === null
        ? (['warning', 'Not known'] as const)
        : passed
          ? (['ok', 'Met'] as const)
          : (['error', 'Not met'] as const);
    return { severity, text: `${answer}: ${what}.` };
  });
  const theSwitch = { title: 'With a stream back for retreat', steps: switchSteps, script: scriptOf(switchSteps) };
  return {
    title: `Cutover ${name}`,
    summary: {
      severity: isReady ? 'ok' : 'error',
      text: isReady
        ? 'The subscriber can take over.'
        : 'The subscriber cannot take over yet. Once it can, this page has the steps of the switch.',
      details: [writes.text, `Checked ${subject} at ${now.toLocaleTimeString()}.`],
    },
    sections: [
      {
        heading: 'Checked',
        remarks: [
          ...checks,
          ...caveatsOf(report).map((text): Remark => ({ severity: 'warning', text })),
          { severity: 'info', text: outOfScope },
        ],
      },
      { heading: 'Findings', remarks: findings.map((finding) => findingRemark(finding, scriptOf)) },
      { heading: 'The switch', procedures: isReady ? [theSwitch] : [] },
    ],
    action: { title: 'Check Again', command: 'replint.cutoverConnection', arguments: [{ id }] },
  };
}
