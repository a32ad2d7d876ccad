import type { RuleInfo } from '../rule';

export const schemaDrift: RuleInfo = {
  id: 'schema-drift',
  severity: 'warning',
  summary: "A server's publications or replica identities are not what the migrations make.",
  page: {
    problem: `A dashboard, a connector or a person changed the server, or a migration has not been deployed. A database
built from the migrations then replicates differently from production, and \`replint check\` reviews something that is not
what runs.

\`replint audit PATH...\` compares publications, their options, tables and schemas, row filters, column lists and replica
identities. Filters that are only spelt differently are equal. What the migrations leave open, such as the identity of
a table that an ORM creates, is no drift; a published table that no migration adds is.`,
    remedy: `If the server is right, \`replint audit --write-migration\` writes a migration that records what it has, and
that changes nothing when it runs there. If the migrations are right, deploy them or undo the change on the server.`,
  },
};
