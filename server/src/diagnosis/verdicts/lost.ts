import { explainLoss } from '../../postgres/slots';
import { COPY_AGAIN, dropSlot } from './remedies';
import type { Judgement, Stream } from './stream';

export function judgeLost({ now: { slot, subscription } }: Stream): Judgement | undefined {
  if (!slot?.invalidation) return undefined;
  const { cause, prevention } = explainLoss(slot.invalidation);
  return {
    verdict: 'slot-lost',
    confidence: 'high',
    summary: `The slot is lost: ${cause}. It can never be read again.`,
    evidence: [`pg_replication_slots shows it as invalidated (${slot.invalidation}).`],
    advice: [
      subscription
        ? { text: `The missed changes are gone. To recover, ${COPY_AGAIN}.` }
        : {
            text: 'The missed changes are gone. Drop the slot, and start its consumer from a new snapshot.',
            ...dropSlot(slot),
          },
      prevention !== undefined && {
        text: `So that it does not happen again, ${prevention} and alert on inactive slots.`,
      },
    ],
    willNotHelp: [
      'Restarting the consumer, or changing a setting now: nothing brings the slot back.',
      'A new slot without a new copy: it runs, and silently lacks every change in between.',
    ],
  };
}
