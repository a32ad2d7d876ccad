import { passwordInConnection } from '../../../server/src/rules/operations/password-in-connection';
import { ruleTester } from '../../support/rule-tester';

const { reports, accepts, fixes } = ruleTester(passwordInConnection);
const connecting = (text: string) => `CREATE SUBSCRIPTION s CONNECTION '${text}' PUBLICATION p;`;

reports(
  'ALTER ... CONNECTION',
  `
ALTER SUBSCRIPTION s CONNECTION 'host=db password=hunter2';
--                              ^^^^^^^^^^^^^^^^^^^^^^^^^^ has a password in it`,
);

for (const text of [
  "password=''''",
  'passfile=/run/secret',
  'password=${secret}',
  'password={{ secret }}',
  'password=<secret>',
  'postgres://me@db/app',
]) {
  accepts(text, connecting(text));
}

for (const [before, after] of [
  ['host=db password=hunter2 user=me', 'host=db user=me'],
  ["password = ''hunter 2'' host=db", 'host=db'],
  ['postgres://me:hunter2@db/app', 'postgres://me@db/app'],
  ['postgres://db/app?password=hunter2&user=me', 'postgres://db/app?user=me'],
] as const) {
  fixes(before, connecting(before), connecting(after), { safety: 'unsafe' });
}
