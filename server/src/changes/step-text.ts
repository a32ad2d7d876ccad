import { printable } from '../base/printable';
import type { Step } from './step';

const ACTIONS: Record<Step['action'], string> = {
  run: 'Run on',
  wait: 'Wait on',
  pause: 'Pause writes on',
  resume: 'Resume writes on',
};

/** What to do and where, as in "Run on publisher (db/002.sql)". */
export function stepHeading({ action, node, file }: Step): string {
  return `${ACTIONS[action]} ${node}${file === undefined ? '' : ` (${file})`}`;
}

/** Steps as a numbered list for a terminal. */
export function stepLines(steps: readonly Step[]): string[] {
  return steps
    .flatMap((step, at) => [
      `${at + 1}. ${stepHeading(step)}. ${step.why}`,
      ...(step.sql?.trimEnd().split(/\r?\n/) ?? []).map((line) => `     ${line}`),
    ])
    .map((line) => printable(line).trimEnd());
}
