import type { Step } from '../changes/step';
import type { Finding } from '../review/finding';
import type { SplitScript } from '../split/request';
import type { Procedure, Remark, Runbook, RunbookSection } from './runbook';

/** Writes steps as a script, with whatever checks its caller has for the nodes. */
export type ScriptWriter = (steps: readonly Step[]) => string;

/** A finding with each fix that can be run on servers. */
export function findingRemark(finding: Finding, scriptOf: ScriptWriter): Required<Remark> {
  const { rule, severity, message, help } = finding;
  const procedures = finding
    .fixes()
    .flatMap(({ title, migration }): Procedure | [] =>
      migration ? { title, steps: migration, script: scriptOf(migration) } : [],
    );
  return { severity, text: `${message} (${rule})`, details: help === undefined ? [] : [help], procedures };
}

/** Undefined where no fix has steps. */
export function fixRunbook(finding: Finding, scriptOf: ScriptWriter): Runbook | undefined {
  const { procedures, ...remark } = findingRemark(finding, scriptOf);
  if (procedures.length === 0) return undefined;
  const heading = procedures.length > 1 ? 'Follow one of these' : 'Steps';
  return {
    title: `Fix ${finding.rule}`,
    summary: { ...remark, text: finding.message },
    sections: [{ heading, procedures }],
  };
}

export function splitRunbook({ title, notes, steps, undo, psql }: SplitScript): Runbook {
  // The one script holds the undo too, behind a variable.
  const back = { title: 'From wherever the steps stopped', steps: undo, script: `\\set undo 1\n${psql}` };
  return {
    title: undo.length > 0 ? 'Split' : 'Undo of a split',
    summary: { text: title },
    sections: [
      ...noteSections(notes),
      { heading: 'Steps', procedures: [{ title: 'In this order', steps, script: psql }] },
      { heading: 'Undo', procedures: undo.length > 0 ? [back] : [], isFolded: true },
    ],
  };
}

/** A split's notes are the lines of a comment: paragraphs, each a heading with wrapped bullets, or plain sentences. */
function noteSections(notes: readonly string[]): RunbookSection[] {
  const paragraphs = notes.join('\n').replaceAll('\n  ', ' ').split('\n\n');
  return paragraphs.map((paragraph) => {
    const [first = '', ...bullets] = paragraph.split('\n* ');
    const [heading, texts] = bullets.length > 0 ? [first, bullets] : ['Notes', first.split('\n')];
    return { heading, remarks: texts.map((text) => ({ text })) };
  });
}
