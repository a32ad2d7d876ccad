import { printable } from '../base/printable';
import { listOf, plural } from '../base/wording';
import type { Step } from '../changes/step';
import { stepHeading, stepLines } from '../changes/step-text';
import type { PlanRemark } from './move';
import type { DeployPlan } from './plan';

type ShowPath = (path: string) => string;

export function shownSteps({ steps }: DeployPlan, show: ShowPath): Step[] {
  return steps.map((step) => (step.file === undefined ? step : { ...step, file: show(step.file) }));
}

function placeOf({ span: { file, start } }: PlanRemark, show: ShowPath): string {
  const { line, character } = file.positionAt(start);
  return `${show(file.path)}:${line + 1}:${character + 1}`;
}

function summaryOf({ files, steps, problems }: DeployPlan, names: readonly string[]): string {
  if (problems.length > 0) return `There is no safe plan for ${listOf(names)}.`;
  if (files.length === 0) return 'There is no new migration to deploy.';
  const pauses = steps.some(({ action }) => action === 'pause');
  return `${plural(steps.length, 'step')} to deploy ${listOf(names)}, ${pauses ? 'with a pause' : 'with no pause'} of writes.`;
}

export function remarkLines({ problems, notes }: DeployPlan, show: ShowPath): string[] {
  const lines = (label: string, remarks: readonly PlanRemark[]): string[] =>
    remarks.map((remark) => printable(`${placeOf(remark, show)}: ${label}: ${remark.message}`));
  return [...lines('cannot plan', problems), ...lines('note', notes)];
}

/** A plan for a terminal. */
export function planText(plan: DeployPlan, show: ShowPath): string {
  const parts = [
    [printable(summaryOf(plan, plan.files.map(show)))],
    stepLines(shownSteps(plan, show)),
    remarkLines(plan, show),
  ];
  return `${parts.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

/** A plan for the description of a pull request. */
export function planMarkdown(plan: DeployPlan, show: ShowPath): string {
  const steps = shownSteps(plan, show).map((step, at) => {
    const marker = `${at + 1}. `;
    const lines = step.sql === undefined ? [] : ['', ...fenced(step.sql)];
    return [
      `${marker}**${asText(stepHeading(step))}.** ${asText(step.why)}`,
      ...lines.map((line) => line && ' '.repeat(marker.length) + line),
    ].join('\n');
  });
  const remarks = (heading: string, list: readonly PlanRemark[]): string[] =>
    list.length > 0
      ? [
          `### ${heading}`,
          list.map((remark) => `- ${asText(`${placeOf(remark, show)}: ${remark.message}`)}`).join('\n'),
        ]
      : [];
  const parts = [
    '## Deploy plan',
    asText(summaryOf(plan, plan.files.map(show))),
    ...steps,
    ...remarks('Cannot be planned', plan.problems),
    ...remarks('Notes', plan.notes),
  ];
  return `${parts.join('\n\n')}\n`;
}

/** Text in which Markdown finds no link, tag, mention or emphasis. An underscore within a word is none. */
function asText(text: string): string {
  return printable(text).replace(/[\\`*[\]<>&~|@#$]|(?<![^\W_])_|_(?![^\W_])/g, '\\$&');
}

function fenced(sql: string): string[] {
  const longest = Math.max(2, ...(sql.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return [`${fence}sql`, ...sql.split(/\r\n?|\n/).map(printable), fence];
}
