import { stepLines } from '../../changes/step-text';
import { checkCutover, type Cutover } from '../../live/cutover/cutover';
import { liveScript } from '../../live/report';
import { rethrowNamingSide, type SideOptions, targetOf, targetsOf } from '../connections';
import { readConfig } from './config';
import { type LiveReportOptions, printLiveReport } from './report';

export interface CutoverFlags extends LiveReportOptions, SideOptions {
  readonly config?: string;
  readonly backConnection?: string;
}

export async function cutover(flags: CutoverFlags): Promise<void> {
  const backConnection = flags.backConnection === undefined ? undefined : targetOf(flags.backConnection).text;
  const report = await checkCutover(targetsOf(flags), { config: readConfig([], flags), backConnection }).catch(
    rethrowNamingSide,
  );
  const { isReady, checked, writes, switchSteps, nextSteps } = report;
  const purpose = isReady
    ? 'The subscriber can take over. These steps are the switch.'
    : 'The subscriber cannot take over yet. These steps mend what they can; then run replint cutover again.';
  printLiveReport(report, flags, {
    below: summaryOf(report),
    fields: { ready: isReady, checked, publisherWritten: writes.isWritten, steps: switchSteps },
    script: () => `-- ${purpose}\n${liveScript(report, nextSteps)}`,
  });
}

function summaryOf({ isReady, checked, outOfScope, writes, switchSteps }: Cutover): string[] {
  const marks = checked.map(
    ({ what, passed }) => `  ${(passed === null ? 'unread' : passed ? 'yes' : 'NO').padEnd(6)} ${what}.`,
  );
  const verdict = isReady
    ? [
        'The subscriber can take over. The steps of the switch, which --format psql prints as one script:',
        ...stepLines(switchSteps),
      ]
    : ['The subscriber cannot take over yet. Once it can, this prints the steps of the switch.'];
  return ['', 'Checked:', ...marks, outOfScope, '', writes.text, ...verdict];
}
