import { slotBeforePublication } from '../../../server/src/rules/operations/slot-before-publication';
import { ruleTester } from '../../support/rule-tester';
import { ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts, fixes } = ruleTester(slotBeforePublication, 'CREATE TABLE t (id int PRIMARY KEY);');
const SLOT = "SELECT pg_create_logical_replication_slot('feed', 'pgoutput');";
const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t;';
const READ = `${PUBLISH}\n${ON_SUBSCRIBER}\n${SUBSCRIBE}\n${ON_PUBLISHER}`;
const onSlot = (publication: string) => `${ON_SUBSCRIBER}
CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION ${publication} WITH (create_slot = false, slot_name = feed);`;

for (const [versions, outcome] of [
  [[14, 17], 'stalls the slot'],
  [[18], 'silently lost'],
] as const) {
  reports(
    `the first publication: ${outcome}`,
    `${SLOT}
CREATE PUBLICATION p FOR TABLE t;
--                 ^ ${outcome}`,
    { versions: [...versions] },
  );
}
reports(
  "a later one that the slot's subscription is created with",
  `${PUBLISH} ${SLOT}
CREATE PUBLICATION q FOR TABLE t;
--                 ^ after slot feed
${onSlot('q')}`,
);
reports(
  'a subscription that comes first',
  `${ON_SUBSCRIBER}\n${SUBSCRIBE}\n${ON_PUBLISHER}
CREATE PUBLICATION p FOR TABLE t;
--                 ^ after subscription s`,
);
reports(
  'a drop and a creation in two transactions',
  `${READ}\nDROP PUBLICATION p;
CREATE PUBLICATION p FOR TABLE t;
--                 ^ dropped in another transaction`,
);

accepts('another plugin', `SELECT pg_create_logical_replication_slot('feed', 'wal2json'); ${PUBLISH}`);
accepts('a second publication', `${PUBLISH} ${SLOT} CREATE PUBLICATION q FOR TABLE t;`);
accepts('a publication made elsewhere', `ALTER PUBLICATION q ADD TABLE t; ${SLOT} ${PUBLISH}`);
accepts('a slot that is made again', `${SLOT} ${PUBLISH} SELECT pg_drop_replication_slot('feed'); ${SLOT}`);
accepts('one transaction', `${READ}\nBEGIN; DROP PUBLICATION p; ${PUBLISH} COMMIT;`);
accepts('a drop before anybody reads', `DROP PUBLICATION IF EXISTS p; ${READ}`);
accepts('ADD PUBLICATION', `${READ}\nCREATE PUBLICATION q;\n${ON_SUBSCRIBER}\nALTER SUBSCRIPTION s ADD PUBLICATION q;`);
accepts('folders with no order between them', twoFolders([PUBLISH, `DROP PUBLICATION p; ${PUBLISH}`], [SUBSCRIBE]));

fixes('the order', `${SLOT}\n${PUBLISH}\n`, `${PUBLISH}\n${SLOT}\n`);
fixes(
  'with one transaction',
  `${READ}\nDROP PUBLICATION p;\n${PUBLISH}`,
  `${READ}\nBEGIN;\nDROP PUBLICATION p;\n${PUBLISH}\nCOMMIT;`,
  { safety: 'safe' },
);
