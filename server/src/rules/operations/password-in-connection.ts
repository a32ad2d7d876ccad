import type { Fix } from '../../changes/fix';
import type { Connector } from '../../project/consumers/connector';
import { configFix } from '../consumers/wording';
import type { Report, Rule } from '../rule';
import { subscriptionObject } from '../wording';

export const passwordInConnection: Rule = {
  id: 'password-in-connection',
  severity: 'warning',
  summary: "A subscription's connection string or a connector's config holds a literal password.",
  page: {
    problem: `
A password in a migration is readable by everyone who has the repository, in every later version of it. The server also
keeps it as plain text in \`pg_subscription\`, and writes it to dumps and to logs of DDL. Placeholders such as
\`\${password}\` are not reported, and Replint never repeats the value.

The same goes for a connector's \`database.password\`, unless it is empty or equal to the user's name, as in a demo.`,
    remedy: `
Put the password in a password file on the subscriber's host (\`~/.pgpass\` of the server's user, or \`passfile=\`), or let
the migration tool fill in a placeholder. From 16, a subscription whose owner is not a superuser must have the password
in its string, so use a placeholder there. In a connector, refer to a secret. Change a password that was ever committed.`,
    example: {
      bad: `CREATE SUBSCRIPTION app CONNECTION 'host=db user=replicator password=example' PUBLICATION app;`,
      good: `CREATE SUBSCRIPTION app CONNECTION 'host=db user=replicator passfile=/etc/pgpass' PUBLICATION app;`,
    },
    manual: 'libpq-pgpass.html',
  },

  *check({ deployment, connectors }) {
    yield* connectors.flatMap(({ connector }) => reportOn(connector));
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

function reportOn({ settings }: Connector): Report[] {
  const password = settings.value('database.password');
  if (!password || password === settings.value('database.user') || /^(?:\*+|\.{3}|\u2026)$/.test(password)) return [];
  // Debezium Server fills in variables by itself, and Kafka Connect through a config provider.
  const isServer = /debezium.source.|\.spec\.source\./i.test(settings.anchor.path);
  const reference = isServer ? '${DATABASE_PASSWORD}' : '${env:DATABASE_PASSWORD}';
  const title = `Read it from the variable DATABASE_PASSWORD${isServer ? '' : " (needs the worker's config provider env)"}`;
  return [
    {
      at: settings.placeOf('database.password'),
      message: 'This config has a password in it, which anyone who can read this file can use.',
      help: 'Refer to a secret or a variable instead, and change the password.',
      fixes: () => configFix(title, settings.set({ 'database.password': reference })),
    },
  ];
}
