import { quoteLiteral, quoteName } from '../../../postgres/quote';
import type { PulledSubscription, Snapshot } from './snapshot';

/** By subscription, the node that it reads, or null for a server that is not in the document. */
export type Publishers = ReadonlyMap<string, string | null>;

/** The snapshot's script, then for each subscription a statement that contacts nobody and a directive with its state. */
export function withSubscriptions({ script, subscriptions }: Snapshot, publishers?: Publishers): string {
  const paragraphs = subscriptions.map((subscription) => {
    const { name, enabled, publications, tables } = subscription;
    return `CREATE SUBSCRIPTION ${quoteName(name)} CONNECTION '' PUBLICATION ${publications.map(quoteName).join(', ')}
  WITH (${optionsOf(subscription).join(', ')});
-- replint-subscription ${oneLineJson({ name, enabled, publisher: publishers?.get(name), tables })}
`;
  });
  return [script, ...paragraphs].filter(Boolean).join('\n');
}

function optionsOf({ name, slot, options }: PulledSubscription): string[] {
  return [
    'connect = false',
    ...(slot === name ? [] : [`slot_name = ${slot === null ? 'NONE' : quoteLiteral(slot)}`]),
    ...Object.entries(options).map(
      ([option, value]) => `${option} = ${typeof value === 'string' ? quoteLiteral(value) : String(value)}`,
    ),
  ];
}

function oneLineJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\p{Cc}\u2028\u2029]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
