import { capitalized } from '../../base/wording';
import type { Connector } from '../../project/consumers/connector';
import type { Rule } from '../rule';
import { configFix, consumerOf, exampleConfig } from './wording';

const INTERVAL = { 'heartbeat.interval.ms': '10000' };
const QUERY = "SELECT pg_logical_emit_message(true, 'heartbeat', '')";

export const consumerNoHeartbeat: Rule = {
  id: 'consumer-no-heartbeat',
  severity: 'info',
  summary: 'A connector has no heartbeat, so its slot keeps WAL while its tables are quiet.',
  page: {
    problem: `
A connector confirms its position when it passes a change on. While other tables or databases are written and its own are
not, it confirms nothing, and the slot keeps all of that WAL.

The rule is silent under \`snapshot.mode=initial_only\`, which reads no slot, and under
\`lsn.flush.mode=connector_and_driver\`, with which the driver confirms by itself.`,
    remedy: `
Set \`heartbeat.interval.ms\`, and a \`heartbeat.action.query\` that gives the slot something to send: a write to a published
table or, with \`pgoutput\`, a call of \`pg_logical_emit_message\`, which needs no table. Debezium passes such messages on to the
topic \`PREFIX.message\`.`,
    example: {
      language: 'properties',
      bad: exampleConfig(),
      good: exampleConfig('heartbeat.interval.ms=10000', `heartbeat.action.query=${QUERY}`),
    },
    manual: 'logicaldecoding-explanation.html',
  },

  *check({ connectors }) {
    for (const { connector } of connectors) {
      const flushMode = connector.word('lsn.flush.mode', 'connector');
      if (connector.hasHeartbeat !== false || !connector.streams || !flushMode || flushMode === 'connector_and_driver')
        continue;
      yield {
        at: connector.settings.placeOf('heartbeat.interval.ms'),
        message: `${capitalized(consumerOf(connector))} has no heartbeat, so its slot keeps WAL for as long as its tables are quiet.`,
        help: 'Set heartbeat.interval.ms, and a heartbeat.action.query that writes a published table or emits a message.',
        fixes: () => configFix('Add a heartbeat every 10 seconds', connector.settings.set(heartbeatFor(connector))),
      };
    }
  },
};

function heartbeatFor({ settings, publication }: Connector): Record<string, string> {
  const needsQuery = publication !== undefined && !settings.get('heartbeat.action.query');
  return needsQuery ? { ...INTERVAL, 'heartbeat.action.query': QUERY } : INTERVAL;
}
