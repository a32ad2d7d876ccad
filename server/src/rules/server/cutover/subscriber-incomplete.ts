import { runStep } from '../../../changes/step';
import { type PairRule, stepsFix } from '../pair-rule';
import type { CutoverEvidence, LackingObject } from './evidence';

export const subscriberIncomplete: PairRule<CutoverEvidence> = {
  id: 'subscriber-incomplete',
  severity: 'error',
  summary: 'The subscriber lacks an index, constraint, trigger, function, view or extension that the publisher has.',
  page: {
    problem: `No stream carries the schema, and a subscriber applies rows well without most of it. Indexes and foreign
keys are often left out to speed the copy up, and migrations reach one side only. The application meets the gap after
the switch.

\`replint cutover\` looks on the subscriber for each of the publisher's extensions, types, enum labels, tables, columns,
defaults, sequences, constraints, indexes, triggers, policies, functions and views. An index, constraint or trigger
under another name counts. An invalid index or a disabled trigger does not. The bodies of functions, views and policies
are not compared, nor are owners and grants.

\`replint audit --assume-published\` reports an extension that the subscriber's server cannot install.`,
    remedy: `Run the steps, or take the definition from \`pg_dump --schema-only\`. There are no steps for what needs more
than its definition, such as a table or a function with grants of its own, nor for a definition that may hold a secret.`,
    manual: 'logical-replication-restrictions.html',
  },

  *check(_pair, { lacking }) {
    for (const { object, label, state, sql } of lacking) {
      const why =
        state === 'absent' ? 'Makes it as the publisher has it, but for its owner and grants.' : 'Makes it usable.';
      yield {
        side: 'publisher',
        object,
        message: describeLack(label, state),
        help:
          state === 'unavailable' ? INSTALL_HELP : sql ? undefined : 'Take its definition from pg_dump --schema-only.',
        fixes: () => (sql ? [stepsFix(`Give the subscriber ${label}`, [runStep('subscriber', sql, why)])] : []),
      };
    }
  },
};

export const INSTALL_HELP =
  "Install its package for the subscriber's version of PostgreSQL, or drop it on the publisher.";

export function describeLack(label: string, state: LackingObject['state']): string {
  return {
    absent: `The subscriber lacks ${label}.`,
    unavailable: `The publisher has ${label}, which the subscriber's server cannot install.`,
    unusable: `On the subscriber, ${label} is invalid or disabled.`,
    different: `On the subscriber, ${label} has another definition.`,
  }[state];
}
