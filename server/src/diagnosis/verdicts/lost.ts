import { explainLoss } from '../../postgres/slots';
import type { Advice } from '../diagnosis';
import type { Slot } from '../samples';
import { bringBackRows, connectOtherSide, dropSlotAdvice } from './remedies';
import type { Judgement, Stream } from './stream';

export function judgeLost(stream: Stream): Judgement | undefined {
  const { slot, subscription } = stream.now;
  if (!slot?.invalidation) return undefined;
  const { cause, prevention } = explainLoss(slot.invalidation);
  const recovery =
    subscription && !slot.isFailoverCopy ? bringBackRows(stream, true) : { advice: withoutReader(stream, slot) };
  return {
    verdict: 'slot-lost',
    confidence: 'high',
    summary: `The slot is lost: ${cause}. It can never be read again.`,
    evidence: [`pg_replication_slots shows it as invalidated (${slot.invalidation}).`],
    ...recovery,
    advice: [
      prevention !== undefined && {
        text: `So that it does not happen again, also during a new copy, ${prevention} and alert on inactive slots.`,
      },
      ...recovery.advice,
    ],
    willNotHelp: [
      'Restarting the consumer, or changing a setting now: nothing brings the slot back.',
      'A new slot without a new copy: it runs, and silently lacks every change in between.',
    ],
  };
}

function withoutReader(stream: Stream, slot: Slot): (Advice | undefined)[] {
  if (slot.isFailoverCopy)
    return [dropSlotAdvice("It is only this standby's copy of a failover slot. Fetch a new one.", slot)];
  return [
    connectOtherSide(stream, 'get the steps that bring back its rows'),
    dropSlotAdvice('The missed changes are gone. Drop the slot, and start its consumer from a new snapshot.', slot),
  ];
}
