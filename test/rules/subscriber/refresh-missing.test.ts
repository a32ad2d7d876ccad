import { refreshMissing } from '../../../server/src/rules/subscriber/refresh-missing';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, ON_PUBLISHER, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const TABLES = 'CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);';
const { reports, accepts, fixes } = ruleTester(refreshMissing, TABLES);
const subscribed = (members: string) =>
  `CREATE PUBLICATION p FOR ${members};\n${ON_SUBSCRIBER}\n${SUBSCRIBE}\n${ON_PUBLISHER}`;
const ROOT =
  'CREATE TABLE r (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1);';
const DORMANT = `CREATE PUBLICATION p FOR TABLE a;\n${ON_SUBSCRIBER}
CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p WITH (connect = false);`;
const snapshot = (tables: string) => `CREATE PUBLICATION p FOR TABLE a, b;
${ON_SUBSCRIBER}
-- replint-snapshot
${TABLES}
CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false);
--                                              ^ changes of b, which it has not picked up
-- replint-subscription {"name": "s", "enabled": true, "tables": [${tables}]}
`;

reports(
  'ADD TABLE',
  `${subscribed('TABLE a')}
ALTER PUBLICATION p ADD TABLE b;
--                            ^ drop all changes of b`,
  ALL_VERSIONS,
);
reports(
  'only the newcomer of SET TABLE',
  `${subscribed('TABLE a')}
ALTER PUBLICATION p SET TABLE a, b;
--                               ^ changes of b, which`,
);
reports(
  'once for several new tables',
  `${subscribed('ALL TABLES')}
CREATE TABLE c (id int PRIMARY KEY);
CREATE TABLE d (id int PRIMARY KEY);
--           ^ changes of c and d`,
);
reports(
  'a table moved into a published schema',
  `CREATE SCHEMA app; ${subscribed('TABLES IN SCHEMA app')}
ALTER TABLE a SET SCHEMA app;
--                       ^^^ app.a`,
);
reports(
  'a new partition',
  `${ROOT} ${subscribed('TABLE r')}
CREATE TABLE r2 PARTITION OF r FOR VALUES IN (2);
--           ^^ changes of r2`,
);
reports(
  'a switch to the root',
  `${ROOT} ${subscribed('TABLE r')}
ALTER PUBLICATION p SET (publish_via_partition_root);
--                       ^^^^^^^^^^^^^^^^^^^^^^^^^^ changes of r,`,
);
reports(
  'refresh = false',
  `CREATE PUBLICATION q FOR TABLE b; ${subscribed('TABLE a')}\n${ON_SUBSCRIBER}
ALTER SUBSCRIPTION s ADD PUBLICATION q WITH (refresh = false);
--                                   ^ changes of b`,
);
reports(
  'ENABLE after connect = false',
  `${DORMANT}
ALTER SUBSCRIPTION s ENABLE;
--                 ^ has not picked up`,
);
reports('a table that a snapshot does not list', snapshot('["public", "a"]'));
reports(
  "a subscriber's table that is younger than the refresh",
  twoFolders(
    [`${TABLES} CREATE PUBLICATION p FOR TABLE a, b;`],
    [
      SUBSCRIBE,
      `
CREATE TABLE b (id int PRIMARY KEY);
--           ^ changes of b`,
    ],
  ),
);

accepts(
  'a refresh',
  `${subscribed('TABLE a')}\nALTER PUBLICATION p ADD TABLE b;\n${ON_SUBSCRIBER}\nALTER SUBSCRIPTION s REFRESH PUBLICATION;`,
);
accepts('a new filter', `${subscribed('TABLE a')}\nALTER PUBLICATION p SET TABLE a WHERE (id > 0);`);
accepts(
  'a table that leaves and comes back',
  `${subscribed('TABLE a')}\nALTER PUBLICATION p DROP TABLE a; ALTER PUBLICATION p ADD TABLE a;`,
);
const CHILD = 'CREATE TABLE c (PRIMARY KEY (id)) INHERITS (a);';
accepts(
  'an inheritance child that leaves with its parent and comes back',
  `${CHILD}\n${subscribed('TABLE a')}\nALTER PUBLICATION p DROP TABLE a; ALTER PUBLICATION p ADD TABLE a;`,
);
reports(
  'an inheritance child that ONLY had left out',
  `${CHILD}\n${subscribed('TABLE ONLY a')}
ALTER PUBLICATION p SET TABLE a;
--                            ^ drop all changes of c`,
);
reports(
  'an inheritance child that is younger than the listing',
  `CREATE PUBLICATION p FOR TABLE a; ${CHILD}\n${ON_SUBSCRIBER}\n${SUBSCRIBE}\n${ON_PUBLISHER}
ALTER PUBLICATION p SET TABLE a;
--                            ^ drop all changes of c`,
);
accepts(
  'a publication made again',
  `${subscribed('ALL TABLES')}\nBEGIN; DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE a; COMMIT;`,
);
accepts(
  'a table made again under ALL TABLES',
  `${subscribed('ALL TABLES')}\nDROP TABLE a; CREATE TABLE a (id int PRIMARY KEY);`,
);
accepts(
  'a table moved under ALL TABLES',
  `${subscribed('ALL TABLES')}\nCREATE SCHEMA app; ALTER TABLE a SET SCHEMA app;`,
);
accepts(
  'another publication of the same table',
  `CREATE PUBLICATION q FOR TABLE a; ${subscribed('TABLE a')}\n${ON_SUBSCRIBER}
ALTER SUBSCRIPTION s SET PUBLICATION q WITH (refresh = false);`,
);
accepts(
  'SET TABLE on a publication made elsewhere',
  `${ON_SUBSCRIBER}\n${SUBSCRIBE}\n${ON_PUBLISHER}\nALTER PUBLICATION p SET TABLE a;`,
);
accepts(
  'a table that leaves a publication made elsewhere and comes back',
  `${ON_SUBSCRIBER}\n${SUBSCRIBE}\n${ON_PUBLISHER}\nALTER PUBLICATION p DROP TABLE a; ALTER PUBLICATION p ADD TABLE a;`,
);
accepts("a dump's subscription", DORMANT);
accepts('a complete snapshot', snapshot('["public", "a"], ["public", "b"]'));
accepts(
  'folders with no order between them',
  twoFolders([`${TABLES} CREATE PUBLICATION p FOR TABLE a;`, 'ALTER PUBLICATION p ADD TABLE b;'], [TABLES + SUBSCRIBE]),
);

fixes(
  'after the transaction, and back on the first node',
  `${subscribed('TABLE a')}
BEGIN;\nALTER PUBLICATION p ADD TABLE b;\nCOMMIT;\nANALYZE b;`,
  `${subscribed('TABLE a')}
BEGIN;\nALTER PUBLICATION p ADD TABLE b;\nCOMMIT;
${ON_SUBSCRIBER}
ALTER SUBSCRIPTION s REFRESH PUBLICATION;
${ON_PUBLISHER}
ANALYZE b;`,
  { migration: ['subscriber: ALTER SUBSCRIPTION s REFRESH PUBLICATION;'] },
);
