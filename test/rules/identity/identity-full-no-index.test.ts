import { identityFullNoIndex } from '../../../server/src/rules/identity/identity-full-no-index';
import { ruleTester } from '../../support/rule-tester';
import { ALL_VERSIONS, migrations, ON_SUBSCRIBER, SUBSCRIBE, twoFolders } from '../snippets';

const { reports, accepts, fixes } = ruleTester(identityFullNoIndex);
const TABLE = 'CREATE TABLE t (a int, b text, r int4range, n inet);';
const FULL = 'ALTER TABLE t REPLICA IDENTITY FULL;';
const PUBLISH = 'CREATE PUBLICATION p FOR TABLE t;';
const NEVER = 19;

const USED_FROM: [string, number][] = [
  ['ALTER TABLE t ADD PRIMARY KEY (a); ALTER TABLE t REPLICA IDENTITY NOTHING', 14],
  ['ALTER TABLE t ADD PRIMARY KEY (a) DEFERRABLE', 16],
  ['CREATE UNIQUE INDEX ON t (a)', 16],
  ['CREATE INDEX ON t (a DESC, lower(b))', 16],
  ['CREATE INDEX ON t (b text_pattern_ops) INCLUDE (a)', 16],
  ['CREATE INDEX ON t ((a))', 16],
  ['ALTER TABLE t ADD COLUMN own int; CREATE INDEX ON t (a, own)', 16],
  ['CREATE INDEX ON t USING hash (a)', 17],
  ['CREATE INDEX ON t USING gist (r)', 18],
  ['CREATE INDEX ON t USING gist (n inet_ops, r)', 18],
  ['ALTER TABLE t ADD EXCLUDE USING gist (r WITH &&)', 18],
  ['CREATE INDEX ON t USING gist (r, a)', NEVER],
  ['CREATE INDEX ON t USING gist (b gist_trgm_ops)', NEVER],
  ['CREATE INDEX ON t USING spgist (r)', NEVER],
  ['CREATE INDEX ON t USING brin (a)', NEVER],
  ['CREATE INDEX ON t (a) WHERE a > 0', NEVER],
  ['CREATE INDEX ON t ((a::bigint))', NEVER],
  ['ALTER TABLE t ADD COLUMN own int; CREATE INDEX ON t (own) INCLUDE (a)', NEVER],
  ['ALTER TABLE t ADD COLUMN g int GENERATED ALWAYS AS (a) STORED; CREATE INDEX ON t (g)', NEVER],
];
for (const [index, since] of USED_FROM) {
  const source = `${TABLE}
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ Subscription s will scan all of t
${PUBLISH}
${ON_SUBSCRIBER}
${TABLE} ${index};
${SUBSCRIBE}`;
  const { versions } = ALL_VERSIONS;
  if (since > 14) reports(index, source, { versions: versions.filter((version) => version < since) });
  if (since < NEVER) accepts(index, source, { versions: versions.filter((version) => version >= since) });
}

reports(
  "by the subscriber's version",
  `${TABLE}
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ will scan
${PUBLISH}
${ON_SUBSCRIBER} 15
${TABLE} CREATE INDEX ON t (a); ${SUBSCRIBE}`,
);
reports(
  'an assumed subscriber, and says so',
  `${TABLE}
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ assumes a subscriber with the same schema on PostgreSQL 18
${PUBLISH}`,
);
reports(
  'the later migration that publishes the table',
  migrations(
    TABLE + FULL,
    `
CREATE PUBLICATION p FOR TABLE t;
--                             ^ will scan`,
  ),
);
reports(
  'the drop of the last usable index',
  twoFolders(
    [TABLE + FULL + PUBLISH],
    [
      `${TABLE} CREATE INDEX i ON t (a); ${SUBSCRIBE}`,
      `
DROP INDEX i;
--         ^ will scan`,
    ],
  ),
);
reports(
  'once for several subscriptions',
  `${TABLE}
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ will scan
CREATE PUBLICATION p FOR TABLE t WHERE (a = 1); CREATE PUBLICATION q FOR TABLE t WHERE (a = 2);
${ON_SUBSCRIBER}
${TABLE} ${SUBSCRIBE} CREATE SUBSCRIPTION s2 CONNECTION 'host=publisher' PUBLICATION q;`,
);
reports(
  'the second table of a script that holds both sides',
  `${TABLE} CREATE INDEX ON t (a);
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ Subscription s will scan
${PUBLISH}
${TABLE}
${SUBSCRIBE}`,
);
reports(
  'a note without a publication',
  `${TABLE}
ALTER TABLE t REPLICA IDENTITY FULL;
--            ^^^^^^^^^^^^^^^^^^^^^ If t is published`,
  { severity: 'info' },
);

accepts('a consumer known by its name', `${TABLE} ${FULL} ALTER PUBLICATION supabase_realtime ADD TABLE t;`);
accepts('a consumer listed in replint.json', {
  ...migrations(TABLE + FULL + PUBLISH),
  '/project/replint.json': '{ "externalConsumers": ["p"] }',
});
accepts('inserts alone', `${TABLE} ${FULL} CREATE PUBLICATION p FOR TABLE t WITH (publish = 'insert');`);
accepts('a table whose indexes are unknown', FULL + PUBLISH);
accepts('a subscriber whose table is not shown', `${TABLE} ${FULL} ${PUBLISH}\n${ON_SUBSCRIBER}\n${SUBSCRIBE}`);
accepts('FULL with a primary key', `CREATE TABLE t (a int PRIMARY KEY); ${FULL} ${PUBLISH}`, ALL_VERSIONS);
accepts('FULL on a node that only subscribes', `${ON_SUBSCRIBER}\n${TABLE} ${FULL} ${SUBSCRIBE}`);
accepts('a table that has the worse finding', `CREATE TABLE t (a json); ${FULL} ${PUBLISH}`);

fixes(
  'with an index on the columns that tell rows apart',
  `CREATE TABLE t (ok boolean NOT NULL, device_id int, at timestamptz, v int);\n${FULL}\n${PUBLISH}`,
  `CREATE TABLE t (ok boolean NOT NULL, device_id int, at timestamptz, v int);\n${FULL}
CREATE INDEX t_device_id_at_idx ON t (device_id, at);\n${PUBLISH}`,
);
fixes(
  "with the publisher's key first",
  twoFolders([`CREATE TABLE t (a int PRIMARY KEY); ${FULL} ${PUBLISH}`], [`CREATE TABLE t (a int);\n${SUBSCRIBE}`]),
  twoFolders(
    [`CREATE TABLE t (a int PRIMARY KEY); ${FULL} ${PUBLISH}`],
    [`CREATE TABLE t (a int);\nALTER TABLE t ADD PRIMARY KEY (a);\n${SUBSCRIBE}`],
  ),
  ALL_VERSIONS,
);
