import type { Fix } from '../../changes/fix';
import type { Rule } from '../rule';
import { subscriptionObject } from '../wording';

export const passwordInConnection: Rule = {
  id: 'password-in-connection',
  severity: 'warning',
  summary: "A subscription's connection string holds a literal password.",
  page: {
    problem: `
A password in a migration is readable by everyone who has the repository, in every later version of it. The server also
keeps it as plain text in \`pg_subscription\`, and writes it to dumps and to logs of DDL. Placeholders such as
\`\${password}\` are not reported, and Replint never repeats the value.`,
    remedy: `
Put the password in a password file on the subscriber's host (\`~/.pgpass\` of the server's user, or \`passfile=\`), or let
the migration tool fill in a placeholder. From 16, a subscription whose owner is not a superuser must have the password
in its string, so use a placeholder there. Change a password that was ever committed.`,
    example: {
      bad: `CREATE SUBSCRIPTION app CONNECTION 'host=db user=replicator password=example' PUBLICATION app;`,
      good: `CREATE SUBSCRIPTION app CONNECTION 'host=db user=replicator passfile=/etc/pgpass' PUBLICATION app;`,
    },
    manual: 'libpq-pgpass.html',
  },

  *check({ deployment }) {
    for (const note of deployment.notes) {
      if (note.kind !== 'password') continue;
      const { site, secret } = note;
      const { command } = site.execution.statement;
      const title = "Remove the password (put it in the subscriber's password file)";
      yield {
        at: site.span,
        message: 'This connection string has a password in it, which anyone who can read this file can use.',
        help: 'Use a password file on the subscriber or a placeholder of your migration tool, and change the password.',
        object: command.kind === 'subscription' ? subscriptionObject(command.subscription) : undefined,
        fixes: (): Fix[] => (secret ? [{ title, safety: 'unsafe', edits: [{ span: secret, text: '' }] }] : []),
      };
    }
  },
};
