import { groupBy } from '../../base/collections';
import { displayName, sqlName } from '../../catalog/model/catalog';
import { freeStuckCopy } from '../../changes/free-stuck-copy';
import { quoteName } from '../../postgres/quote';
import { enforcedKeysOf } from '../../replication/keys';
import { copyIntoFilledTable } from '../subscriber/copy-into-filled-table';
import type { AuditEvidence } from './evidence';
import { type PairRule, stepsFix } from './pair-rule';
import { reportedFailures } from './subscription-failing';

/** What a server shows of `copy-into-filled-table`. A failed copy commits nothing, so the rows are from elsewhere. */
export const filledBeforeCopy: PairRule<AuditEvidence> = {
  ...copyIntoFilledTable,

  *check(pair, evidence) {
    const failing = reportedFailures(pair, evidence).filter(({ kind }) => kind === 'copy');
    const flows = failing.length > 0 ? pair.links.flatMap((link) => link.flows) : [];
    // Another subscription that fills the table accounts for its rows.
    for (const [target, [{ link }, ...siblings]] of groupBy(flows, (flow) => flow.target)) {
      const { name: subscription } = link.subscription;
      if (!target || siblings.length > 0 || !failing.some((failure) => failure.subscription === subscription)) continue;
      const { schema, name } = target;
      const state = pair.subscriber?.facts.subscriptions
        .find((each) => each.name === subscription)
        ?.tables.find((table) => table.schema === schema.name && table.name === name);
      if (!state?.hasRowsBeforeCopy || enforcedKeysOf(target).length === 0) continue;
      yield {
        side: 'subscriber',
        object: { kind: 'table', schema: schema.name, name },
        message: `${displayName(target)} has rows before its first copy, which subscription ${quoteName(subscription)} cannot finish if one has the key of a copied row.`,
        help: "Empty the subscriber's table. The copy then starts again by itself.",
        fixes: () => [stepsFix(`Empty ${displayName(target)} for its copy`, freeStuckCopy(link, sqlName(target)))],
      };
    }
  },
};
