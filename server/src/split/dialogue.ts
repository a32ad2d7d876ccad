import type { NodeChoice, SplitResult } from './request';
import { MIN_WAYS } from './ways';

type Nodes = Partial<Record<NodeChoice['field'], string>>;

/** How an editor asks. An answer is undefined if the user cancels. */
export interface SplitDialogue {
  plan(answers: Nodes & { ways: number }): SplitResult | Promise<SplitResult>;
  askForNode(question: string, nodes: readonly string[]): Promise<string | undefined>;
  askForWays(): Promise<number | undefined>;
}

const QUESTIONS = { from: 'Which node publishes the table?', to: 'Which node subscribes to the table?' };

/** Asks for what a split needs, and plans it. No number of ways gets past a refusal, so that question comes last. */
export async function askAndPlan(dialogue: SplitDialogue, nodes: Nodes = {}): Promise<SplitResult | undefined> {
  const trial = await dialogue.plan({ ...nodes, ways: MIN_WAYS });
  if ('sql' in trial) {
    const ways = await dialogue.askForWays();
    return ways === undefined ? undefined : dialogue.plan({ ...nodes, ways });
  }
  const { choice } = trial;
  if (!choice || choice.field in nodes) return trial;
  const node = await dialogue.askForNode(QUESTIONS[choice.field], choice.nodes);
  return node === undefined ? undefined : askAndPlan(dialogue, { ...nodes, [choice.field]: node });
}
