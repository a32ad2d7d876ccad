import type { Step } from '../../changes/step';
import type { Advice, RemedyId } from '../diagnosis';

export function recommend(id: RemedyId, text: string, steps: readonly Step[]): Advice {
  return offer(id, text, steps, true);
}

/** By default, an alternative or something that only a person can decide. */
export function offer(id: RemedyId, text: string, steps: readonly Step[], isRecommended = false): Advice {
  return { text, remedy: { id, steps, isRecommended } };
}
