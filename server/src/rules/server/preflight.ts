// What `cutover` will find, said while the tables are only assumed to be published.
import { listOf, plural } from '../../base/wording';
import { sqlNameOf } from '../../postgres/database-object';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { sequenceNotReplicated } from '../subscriber/sequence-not-replicated';
import { notReplicated } from './cutover/not-replicated';
import { describeLack, INSTALL_HELP, subscriberIncomplete } from './cutover/subscriber-incomplete';
import type { AuditEvidence } from './evidence';
import type { PairRule } from './pair-rule';

const willNotReplicate: PairRule<AuditEvidence> = {
  ...notReplicated,
  *check(_pair, { preflight }) {
    const common = { side: 'publisher', atMost: 'warning' } as const;
    for (const { kind, schema, name } of preflight?.relations ?? []) {
      const label = quoteQualified(schema, name);
      if (kind === 'unlogged table') {
        yield {
          ...common,
          object: { kind: 'table', schema, name },
          message: `${label} is unlogged, so no stream will carry it.`,
          help: 'Make it logged before you publish, or let replint cutover copy it during the switch.',
        };
      } else if (kind === 'materialized view') {
        yield {
          ...common,
          object: { kind, schema, name },
          message: `No stream will carry the rows of materialized view ${label}.`,
          help: 'Refresh it on the subscriber once the tables are copied.',
        };
      }
    }
    if (!preflight?.largeObjects) return;
    yield {
      ...common,
      object: { kind: 'table', schema: 'pg_catalog', name: 'pg_largeobject' },
      message: `No stream will carry the ${plural(preflight.largeObjects, 'large object')} of this database.`,
      help: 'replint cutover copies them during the switch, which makes its pause longer.',
    };
  },
};

/** Where a subscription is real or assumed, the rule on SQL says this. */
const sequencesStayBehind: PairRule<AuditEvidence> = {
  ...sequenceNotReplicated,
  *check({ publisher, links }, { preflight }) {
    const sequences = preflight?.relations.filter(({ kind }) => kind === 'sequence') ?? [];
    if (!publisher || links.length > 0 || sequences.length === 0) return;
    yield {
      side: 'publisher',
      object: { kind: 'database', name: publisher.facts.database },
      message: `Sequences are not replicated: on a subscriber, ${listOf(sequences.map(sqlNameOf))} will stay behind.`,
      help: 'Before the subscriber takes writes, replint cutover gives the steps that move them.',
    };
  },
};

const extensionUnavailable: PairRule<AuditEvidence> = {
  ...subscriberIncomplete,
  *check(_pair, { preflight }) {
    for (const name of preflight?.unavailableExtensions ?? []) {
      const message = describeLack(`extension ${quoteName(name)}`, 'unavailable');
      yield { side: 'publisher', object: { kind: 'extension', name }, message, help: INSTALL_HELP };
    }
  },
};

export const PREFLIGHT_CHECKS = [extensionUnavailable, willNotReplicate, sequencesStayBehind];
