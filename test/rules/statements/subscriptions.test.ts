import { invalidSubscription } from '../../../server/src/rules/statements/invalid-subscription';
import { slotAfterWrite } from '../../../server/src/rules/statements/slot-after-write';
import { subscriptionInTransaction } from '../../../server/src/rules/statements/subscription-in-transaction';
import { ruleTester } from '../../support/rule-tester';
import { refuses } from './refusals';

const TO = "CONNECTION 'host=db' PUBLICATION";
const START = `CREATE SUBSCRIPTION s ${TO} p;`;
const ALTER = 'ALTER SUBSCRIPTION s';
const DISABLE = `${ALTER} DISABLE;`;
const DETACH = `${DISABLE} ${ALTER} SET (slot_name = NONE);`;

refuses(invalidSubscription, START, [
  [`«|${ALTER} RENAME TO r; »CREATE SUBSCRIPTION [[s]] ${TO} p`, 'subscription "s" already exists'],
  ['DROP SUBSCRIPTION s; DROP SUBSCRIPTION «|IF EXISTS »[[s]]', 'subscription "s" does not exist'],
  [`${ALTER} SET PUBLICATION q, «[[Q]]|"Q"»`, 'publication name "q" used more than once'],
  [`${ALTER} «ADD|SET» PUBLICATION [[p]]`, 'publication "p" is already in subscription "s"'],
  ['ALTER SUBSCRIPTION «s|made_elsewhere» DROP PUBLICATION [[q]]', 'publication "q" is not in subscription "s"'],
  [`«|${ALTER} ADD PUBLICATION q; »${ALTER} DROP PUBLICATION [[p]]`, 'cannot drop all the publications'],
  [`«${DISABLE} |»ALTER SUBSCRIPTION [[s]] REFRESH PUBLICATION`, 'is not allowed for disabled subscriptions'],
  [
    `${DISABLE} ALTER SUBSCRIPTION [[s]] ADD PUBLICATION q«| WITH (refresh = false)»`,
    'is not allowed for disabled subscriptions',
  ],
  [`«|${DISABLE} »${ALTER} SET ([[slot_name = NONE]])`, 'cannot set slot_name = NONE for enabled subscription'],
  [`«|${DISABLE} »${ALTER} SET ([[failover]])`, 'cannot set option "failover" for enabled subscription'],
  [`«|${DISABLE} »${ALTER} SET ([[two_phase]])`, 'cannot set option "two_phase" for enabled subscription'],
  [
    `«${DETACH}|${DISABLE}» ALTER SUBSCRIPTION [[s]] ENABLE`,
    'cannot enable subscription that does not have a slot name',
  ],
  [`«${DETACH}|${DISABLE}» ${ALTER} SET ([[failover]])`, 'for a subscription that does not have a slot name'],
  [`${DISABLE} ${ALTER} SET (slot_name = other, [[two_phase = «off|on»]])`, 'cannot be altered at the same time'],
  [
    `${DISABLE} ${ALTER} SET ([[«two_phase|failover» = false]], slot_name = NONE)`,
    'cannot be altered at the same time',
  ],
  [`${ALTER} CONNECTION [['host=db «database|dbname»=app']]`, 'invalid connection string syntax'],
  [`${ALTER} CONNECTION [['«jdbc:|»postgresql://db/app']]`, 'invalid connection string syntax'],
  [`CREATE SUBSCRIPTION [["a-b"]] ${TO} q«| WITH (slot_name = a_b)»`, 'could not create replication slot "a-b"'],
  [
    `CREATE SUBSCRIPTION r ${TO} q WITH (two_phase«, copy_data = false|»); ALTER SUBSCRIPTION [[r]] REFRESH PUBLICATION`,
    'not allowed when two_phase is enabled',
  ],
]);

refuses(subscriptionInTransaction, START, [
  [`BEGIN; [[CREATE SUBSCRIPTION r]] ${TO} q«| WITH (create_slot = false)»`, 'cannot run inside a transaction block'],
  [
    `START TRANSACTION; [[CREATE SUBSCRIPTION r]] ${TO} q«| WITH (connect = false)»`,
    'cannot run inside a transaction block',
  ],
  [`BEGIN; «|${DETACH} »[[DROP SUBSCRIPTION s]]`, 'DROP SUBSCRIPTION cannot run inside'],
  [`BEGIN; «SAVEPOINT a; ROLLBACK TO a|ABORT»; [[${ALTER}]] REFRESH PUBLICATION`, 'REFRESH cannot run inside'],
  [`BEGIN; COMMIT« AND CHAIN|»; [[${ALTER}]] REFRESH PUBLICATION`, 'REFRESH cannot run inside'],
  [`BEGIN; [[${ALTER}]] SET PUBLICATION q«| WITH (refresh = false)»`, 'with refresh cannot run inside'],
  [`${DISABLE} BEGIN; [[${ALTER} SET («failover|binary»]])`, 'SET (failover) cannot run inside'],
  [`${DISABLE} BEGIN; [[${ALTER} SET (two_phase = «false|true»]])`, 'SET (two_phase) cannot run inside'],
  [`DO $$ BEGIN [[${ALTER}]] «REFRESH PUBLICATION|DISABLE»; END $$`, 'cannot be executed from a function'],
  [`BEGIN;«|\n-- replint-node other\n» [[CREATE SUBSCRIPTION r]] ${TO} q`, 'cannot run inside a transaction block'],
]);

const SLOT = "[[pg_create_logical_replication_slot('feed', 'pgoutput')]]";

refuses(slotAfterWrite, '', [
  [`DO $$ BEGIN CREATE PUBLICATION p; «|COMMIT; »PERFORM ${SLOT}; END $$`, 'has performed writes'],
  [`«BEGIN; |»CREATE PUBLICATION p; SELECT ${SLOT}`, 'in transaction that has performed writes'],
  [
    `BEGIN; «INSERT INTO log VALUES (1)|SET lock_timeout = 5; SELECT now()»; SELECT * FROM ${SLOT}`,
    'has performed writes',
  ],
  [`BEGIN; CREATE TABLE t (); «|COMMIT; BEGIN; »SELECT ${SLOT}`, 'has performed writes'],
  [`DO $$ BEGIN «GRANT SELECT ON t TO etl|RAISE NOTICE 'go'»; PERFORM ${SLOT}; END $$`, 'has performed writes'],
  [`BEGIN; «CREATE PUBLICATION|DROP PUBLICATION IF EXISTS» p; SELECT ${SLOT}`, 'has performed writes'],
]);

const { fixes, reports } = ruleTester(invalidSubscription);

reports(
  "in 17's words",
  `${START}
ALTER SUBSCRIPTION s SET (failover);
--                        ^^^^^^^^ cannot set failover for enabled subscription
${DETACH}
ALTER SUBSCRIPTION s SET (failover);
--                        ^^^^^^^^ cannot set option "failover" for a subscription that does not have a slot name`,
  { versions: [17] },
);

fixes(
  'names the slot',
  `CREATE SUBSCRIPTION "a-b" ${TO} p;`,
  `CREATE SUBSCRIPTION "a-b" ${TO} p WITH (slot_name = 'a_b');`,
  { safety: 'safe' },
);
fixes('removes a repeated publication', `CREATE SUBSCRIPTION s ${TO} p, q, p;`, `CREATE SUBSCRIPTION s ${TO} p, q;`, {
  safety: 'safe',
});
