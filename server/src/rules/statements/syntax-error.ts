import type { Topology } from '../../replication/topology';
import type { Report, Rule } from '../rule';
import { refusalsOf, toReport } from './refusals';
import { syntaxAdvice } from './syntax-advice';

export const syntaxError: Rule = {
  id: 'syntax-error',
  severity: 'error',
  summary: 'A replication statement, or the config of a connector, does not parse.',
  page: {
    problem: `No release from 14 to 18 parses this statement about a publication, a subscription or a replica identity.
The usual causes are forms that other commands have and these lack: \`IF NOT EXISTS\`, \`DROP TABLE IF EXISTS\` inside
\`ALTER PUBLICATION\`, a row filter without parentheses, and \`ALL TABLES IN SCHEMA\`.

A comment that never closes counts too where it hides such a statement, or definitions in a project that replicates, and so
does a semicolon that is missing before one. Other SQL is never reported, nor a statement whose placeholders keep it from parsing, nor anything on a node newer than 18.

A JSON or YAML file that names Debezium's PostgreSQL connector or a CloudNativePG resource gets one finding if it is
malformed, unless it is a template.`,
    remedy: `Correct the statement. To create a publication only where it is missing, test \`pg_publication\` in a \`DO\` block.
\`DROP PUBLICATION IF EXISTS\` followed by \`CREATE\` is no substitute: it forgets the tables and can stall the slots.`,
    example: {
      bad: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE id > 5000;`,
      good: `CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE PUBLICATION recent FOR TABLE tickets WHERE (id > 5000);`,
    },
    manual: 'sql-createpublication.html',
  },
  *check(topology) {
    for (const refusal of refusalsOf(topology, 'syntax')) {
      const version = topology.deployment.catalogs.get(refusal.site.execution.node)?.version;
      yield toReport(topology, { ...refusal, ...syntaxAdvice(refusal, version) });
    }
    yield* unclosedComments(topology);
    for (const { problem } of topology.deployment.configs) {
      if (problem?.kind !== 'malformed') continue;
      yield { at: problem.span, message: `This config is ${problem.reason}. Nothing that it declares was reviewed.` };
    }
  },
};

function* unclosedComments({ deployment, catalogs }: Topology): Iterable<Report> {
  const replicates =
    deployment.plan.options.assumesPublished ||
    catalogs.some(({ publications, subscriptions }) => !publications.isUnused || !subscriptions.isUnused);
  for (const note of deployment.notes) {
    if (note.kind !== 'unclosed-comment' || !(note.hidesReplication || replicates)) continue;
    const { site, nested } = note;
    yield {
      at: site.span,
      message: 'PostgreSQL refuses the rest of this file: unterminated /* comment',
      help: nested ? 'Comments nest, so each /* within one needs a */ of its own.' : 'Close it with */.',
      related: nested && [{ span: nested, message: 'This opens a second comment.' }],
      fixes: () =>
        nested ? [{ title: 'Break up the inner /*', safety: 'unsafe', edits: [{ span: nested, text: '/ *' }] }] : [],
    };
  }
}
