import { formatBytes } from '../../../base/units';
import { listOf } from '../../../base/wording';
import { awaitCopy } from '../../../changes/remedies/copy-again';
import { awaitLinks } from '../../../changes/remedies/row-sets';
import { enableSubscriptions } from '../../../changes/remedies/subscriptions';
import type { Step } from '../../../changes/step';
import { sqlNameOf } from '../../../postgres/database-object';
import { quoteName } from '../../../postgres/quote';
import type { SlotFacts } from '../facts';
import { ownSlots, type PairReport, type PairRule, type Reader, stepsFix } from '../pair-rule';
import type { CutoverEvidence } from './evidence';

export const streamBehind: PairRule<CutoverEvidence> = {
  id: 'stream-behind',
  severity: 'error',
  summary: 'The subscriber has not applied all that the publisher has written.',
  page: {
    problem: `Whatever is not applied when the application moves is lost to it. \`replint cutover\` notes where the
publisher's WAL ends, and gives each subscription a few seconds to confirm that position. It also reports a table whose
first copy is not done, a slot that is missing or lost, and a publisher that is still being written to, since its next
change would come too late. Writes to the server's other databases do not count.`,
    remedy: `Stop the application's writes, wait for the stream, and run \`replint cutover\` again. If the stream does not
catch up, \`replint diagnose\` says why.`,
    manual: 'logical-replication-monitoring.html',
  },

  *check({ publisher, links }, { writes, lagBytes }) {
    if (!publisher) return;
    if (writes.isWritten) {
      yield {
        side: 'publisher',
        object: { kind: 'database', name: publisher.facts.database },
        message: `${writes.text} What it takes from now on would be left behind.`,
        help: "Stop the application's writes, and run replint cutover again.",
      };
    }
    if (!publisher.facts.slots) return;
    for (const reader of publisher.readers) {
      const slot = ownSlots(publisher).find(({ name }) => name === reader.slot);
      const catchUp = awaitLinks(links.filter(({ subscription }) => subscription.name === reader.name));
      const report = reportOf(reader, slot, lagBytes.get(reader.slot ?? '') ?? 0, catchUp);
      if (report) yield { side: 'subscriber', object: { kind: 'subscription', name: reader.name }, ...report };
    }
  },
};

function reportOf(
  reader: Reader,
  slot: SlotFacts | undefined,
  lag: number,
  catchUp: Step[],
): Pick<PairReport, 'message' | 'help' | 'fixes'> | undefined {
  const subscription = `Subscription ${quoteName(reader.name)}`;
  if (slot?.invalidation !== null) {
    return {
      message: `${subscription} has ${slot ? 'lost its slot' : 'no slot on the publisher'}, so changes have been missed.`,
      help: 'replint audit gives the steps that copy its tables again.',
    };
  }
  const pending = reader.tables.filter(({ copy }) => copy === 'pending').map(sqlNameOf);
  if (pending.length === 0 && lag === 0) return undefined;
  const backlog =
    pending.length > 0
      ? `has not finished copying ${listOf(pending)}`
      : `has not confirmed the last ${formatBytes(lag)} of WAL`;
  const waits = [...(pending.length > 0 ? [awaitCopy('subscriber', [reader.name], false)] : []), ...catchUp];
  if (!reader.enabled) {
    return {
      message: `${subscription} is disabled, and ${backlog}.`,
      help: 'Enable it, and wait until it has caught up.',
      fixes: () => [stepsFix('Enable it and wait', [...enableSubscriptions([reader.name]), ...waits])],
    };
  }
  if (slot.pid === null)
    return { message: `${subscription} is not connected, and ${backlog}.`, help: 'replint diagnose says why.' };
  return {
    message: `${subscription} ${backlog}.`,
    help: 'Wait until it has caught up. If it does not, replint diagnose says why.',
    fixes: () => [stepsFix('Wait for it', waits)],
  };
}
