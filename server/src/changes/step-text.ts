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

/** SQL of more lines than this would bury a report, and belongs in a script. */
const MOST_LINES = { recommended: 32, optional: 12 };

/** Whether a report has room for the SQL of these steps. */
export function isShort({ steps, isRecommended }: { steps: readonly Step[]; isRecommended: boolean }): boolean {
  const lines = steps.flatMap(({ sql }) => sql?.split('\n') ?? []);
  return lines.length <= MOST_LINES[isRecommended ? 'recommended' : 'optional'];
}

/** What steps do, without their SQL. Neighbours with one node and one reason make one entry, numbered as in "3-6". */
export function outlineOf(steps: readonly Step[]): { number: string; text: string }[] {
  const texts = steps.map((step) => `${stepHeading(step)}. ${step.why}`);
  const starts = [...texts.keys()].filter((at) => texts[at] !== texts[at - 1]);
  return starts.map((start, at) => {
    const end = starts[at + 1] ?? texts.length;
    return { number: end > start + 1 ? `${start + 1}-${end}` : `${end}`, text: texts[start] ?? '' };
  });
}
