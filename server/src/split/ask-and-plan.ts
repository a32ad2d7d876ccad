import { withoutPassword } from './connection';
import type { Lack, NodeChoice, SplitAnswers, SplitRefusal, SplitResult, SplitScript } from './request';
import { MIN_WAYS } from './ways';

/** How an editor asks. An answer is undefined if the user cancels. */
export interface SplitDialogue {
  plan(answers: SplitAnswers & { ways: number }): SplitResult | Promise<SplitResult>;
  pick(question: string, options: readonly string[]): Promise<string | undefined>;
  /** Asks for any text, which may be empty. Plain LSP cannot. */
  type?(question: string, value: string): Promise<string | undefined>;
  askForWays(): Promise<number | undefined>;
  /** Shows a message, and gives the button that was pressed. */
  offer(message: string, buttons: readonly string[]): Promise<string | undefined>;
  /** Opens docs/splitting.md. */
  openGuide(): Promise<void>;
  /** Has `plan` read live servers from now on. False if the user chose none. */
  useServers?(): Promise<boolean>;
}

const QUESTIONS: Record<(Lack | NodeChoice)['field'], string> = {
  table: 'Which table do you mean?',
  from: 'Which node publishes the table?',
  to: 'Which node subscribes to the table?',
  subscription: 'Which subscription carries the table today? Leave it empty if none does.',
  publication: 'Which publication has the rows that the subscriber should get?',
  connection:
    'How does the subscriber reach the publisher? Give a connection string without a password, or none for a guess.',
};

const BUTTONS = { servers: 'Plan from Live Servers', merge: 'Merge into One Subscription', guide: 'Open the Guide' };

/** Asks for what a split lacks, and plans it. No number of ways gets past a refusal, so that question comes last. */
export async function askAndPlan(dialogue: SplitDialogue, answers: SplitAnswers): Promise<SplitScript | undefined> {
  const trial = await dialogue.plan({ ...answers, ways: MIN_WAYS });
  const lack = lackIn(trial);
  if (lack && isOpen(dialogue, lack, answers[lack.field])) {
    const answer = await ask(dialogue, lack);
    return answer === undefined ? undefined : askAndPlan(dialogue, { ...answers, [lack.field]: answer });
  }
  if ('refusal' in trial) return offerWayOut(dialogue, trial, answers);
  if (answers.undo) return trial;
  const ways = await dialogue.askForWays();
  const result = ways === undefined ? undefined : await dialogue.plan({ ...answers, ways });
  return result && 'refusal' in result ? offerWayOut(dialogue, result, answers) : result;
}

interface Question {
  readonly field: keyof typeof QUESTIONS;
  readonly options?: readonly string[];
}

function lackIn(result: SplitResult): Question | undefined {
  return 'refusal' in result && result.choice
    ? { field: result.choice.field, options: result.choice.nodes }
    : result.lacks;
}

/** Whether the question can be put, and has not had its answer. */
function isOpen(dialogue: SplitDialogue, { options }: Question, answer: string | undefined): boolean {
  return options ? !options.some((option) => option === answer) : answer === undefined && dialogue.type !== undefined;
}

async function ask(dialogue: SplitDialogue, { field, options }: Question): Promise<string | undefined> {
  if (options) return dialogue.pick(QUESTIONS[field], options);
  let answer = await dialogue.type?.(QUESTIONS[field], '');
  // No password may reach the language server.
  while (field === 'connection' && answer?.trim()) {
    const open = withoutPassword(answer);
    if ('text' in open) return open.text;
    answer = await dialogue.type?.(open.problem, '');
  }
  return answer?.trim();
}

async function offerWayOut(
  dialogue: SplitDialogue,
  { refusal, offer }: SplitRefusal,
  answers: SplitAnswers,
): Promise<SplitScript | undefined> {
  const isPossible = offer === 'merge' || (offer === 'servers' && dialogue.useServers !== undefined);
  const pressed = await dialogue.offer(refusal, [...(isPossible ? [BUTTONS[offer]] : []), BUTTONS.guide]);
  if (pressed === BUTTONS.merge) return askAndPlan(dialogue, { ...answers, undo: true });
  if (pressed === BUTTONS.servers && (await dialogue.useServers?.())) {
    // The servers show the rest for themselves, and their nodes have other names than the project's.
    return askAndPlan(dialogue, { table: answers.table, undo: answers.undo, from: 'publisher', to: 'subscriber' });
  }
  if (pressed === BUTTONS.guide) await dialogue.openGuide();
  return undefined;
}
