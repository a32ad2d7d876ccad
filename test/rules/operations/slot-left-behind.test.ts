import { slotLeftBehind } from '../../../server/src/rules/operations/slot-left-behind';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE } from '../snippets';

const { reports, accepts, fixes } = ruleTester(slotLeftBehind, `CREATE PUBLICATION p;\n${ON_SUBSCRIBER}`);
const DETACH = 'ALTER SUBSCRIPTION s DISABLE; ALTER SUBSCRIPTION s SET (slot_name = NONE);';
const FORGET = `${SUBSCRIBE} ${DETACH} DROP SUBSCRIPTION s;`;
const HEIR =
  "CREATE SUBSCRIPTION heir CONNECTION 'host=publisher' PUBLICATION p WITH (create_slot = false, slot_name = s);";

reports(
  'the slot under its first name',
  `${SUBSCRIBE} ${DETACH} ALTER SUBSCRIPTION s RENAME TO old;
DROP SUBSCRIPTION old;
--                ^^^ Slot s stays`,
  ALL_VERSIONS,
);
reports(
  'when another slot is dropped',
  `${SUBSCRIBE} ${DETACH}
DROP SUBSCRIPTION s;
--                ^ Slot s stays
${ON_PUBLISHER}\nSELECT pg_drop_replication_slot('other');`,
);

accepts('a plain drop', `${SUBSCRIBE} DROP SUBSCRIPTION s;`);
accepts('a subscription that stays', SUBSCRIBE + DETACH);
accepts('an heir', FORGET + HEIR);
accepts('an heir that takes the slot with it', `${FORGET} ${HEIR} DROP SUBSCRIPTION heir;`);
accepts(
  'a slot that was never made',
  `CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p WITH (connect = false); ${DETACH} DROP SUBSCRIPTION s;`,
);
accepts('a subscription from elsewhere', `${DETACH} DROP SUBSCRIPTION s;`);
accepts(
  'slots dropped by a query',
  `${FORGET}\n${ON_PUBLISHER}\nSELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active;`,
);

fixes('on the publisher', FORGET, `${FORGET}\n${ON_PUBLISHER}\nSELECT pg_drop_replication_slot('s');`);

const TWO_PUBLISHERS = `-- replint-node west\nCREATE PUBLICATION p;\n${ON_SUBSCRIBER}\n${FORGET}`;
fixes(
  'on the node that the connection names, when two have the publication',
  TWO_PUBLISHERS,
  `${TWO_PUBLISHERS}\n${ON_PUBLISHER}\nSELECT pg_drop_replication_slot('s');`,
);
