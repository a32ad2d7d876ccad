import { CONTRACT_ADVICE, contractChanges } from '../../deploy/connectors';
import { newChanges } from '../../deploy/verdict';
import type { Rule } from '../rule';
import { tableObject } from '../wording';

export const consumerContractChange: Rule = {
  id: 'consumer-contract-change',
  severity: 'info',
  summary: 'A new migration renames, drops or retypes what a consumer other than PostgreSQL receives.',
  page: {
    problem: `
A connector such as Debezium runs no migration. It learns of a change from the next row, and passes that on under the new
name or type. The stream goes on, but whatever reads its topics or tables finds a field gone, or of another type, or a
topic that has fallen silent.

The rule speaks where a new migration renames or drops a table, a column or an enum label that a connector receives, changes
a column's type, or takes a table or a column out of its publication. New tables and columns break nothing, and get no
note. Where a connector's config is among the files, only the tables and columns that it captures count. The rule looks only at the newest migration, or at those that \`--since\` selects.`,
    remedy: `
Get the consumers ready first. Or add the new column beside the old one, write to both, and drop the old one once nothing
reads it.`,
    example: {
      deployed: `
CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);
CREATE PUBLICATION dbz_publication FOR TABLE orders;`,
      bad: 'ALTER TABLE orders RENAME COLUMN total TO amount;',
      good: 'ALTER TABLE orders ADD COLUMN amount numeric;',
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    for (const { timeline } of topology.derive(newChanges)) {
      for (const { span, table, message, connectors } of contractChanges(topology, timeline)) {
        const related = connectors.map((connector) => ({
          span: connector.span,
          message: 'The connector is declared here.',
        }));
        yield { at: span, message, help: CONTRACT_ADVICE, related, object: tableObject(table) };
      }
    }
  },
};
