import { filterOverridden } from '../../../server/src/rules/filters/filter-overridden';
import { underlined } from '../../support/filters';
import { ruleTester } from '../../support/rule-tester';

const { reports, accepts, fixes } = ruleTester(
  filterOverridden,
  `CREATE SCHEMA s;
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE logs (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE logs_1 PARTITION OF logs FOR VALUES FROM (0) TO (1000);`,
);

const FILTERED = 'CREATE PUBLICATION few FOR TABLE t WHERE (id > 5);';
const VIA_ROOT = 'WITH (publish_via_partition_root = true)';
const subscription = (publications: string, name = 'sub') =>
  `-- replint-node subscriber\nCREATE SUBSCRIPTION ${name} CONNECTION 'host=publisher' PUBLICATION ${publications};`;

reports(
  'its own schema',
  underlined(
    'CREATE PUBLICATION p FOR TABLES IN SCHEMA public, TABLE t «WHERE (id > 5)»;',
    'also has all of schema public',
  ),
);
reports('a schema added later', underlined(`${FILTERED}\nALTER PUBLICATION few ADD «TABLES IN SCHEMA public»;`));
accepts('another schema', 'CREATE PUBLICATION p FOR TABLES IN SCHEMA s, TABLE t WHERE (id > 5);');
accepts(
  'a schema that is dropped again',
  'CREATE PUBLICATION p FOR TABLES IN SCHEMA public, TABLE t WHERE (id > 5);\nALTER PUBLICATION p DROP TABLES IN SCHEMA public;',
);

for (const members of ['TABLE t', 'ALL TABLES', 'TABLES IN SCHEMA public']) {
  const both = `${FILTERED}\nCREATE PUBLICATION every FOR ${members};`;
  reports(
    `a second publication for ${members}`,
    underlined(`${both}\n${subscription('«few», every')}`, 'through publication every'),
  );
  accepts(
    `the same, read by another subscription`,
    `${both}\n${subscription('few')}\n${subscription('every', 'other')}`,
  );
}

const RESETS = `${FILTERED}\nCREATE PUBLICATION resets FOR TABLE t WITH (publish = 'truncate');`;
reports(
  'the initial copy',
  underlined(`${RESETS}\n${subscription('«few», resets')}`, 'on the initial copy of subscription sub'),
);
accepts('no initial copy', `${RESETS}\n${subscription('few, resets WITH (copy_data = false)')}`);
accepts(
  'two filters',
  `${FILTERED}\nCREATE PUBLICATION more FOR TABLE t WHERE (id < 0);\n${subscription('few, more')}`,
);

reports(
  'a partition under its root',
  underlined(
    `CREATE PUBLICATION p FOR TABLE logs, logs_1 «WHERE (id > 5)» ${VIA_ROOT};`,
    'only a filter on logs counts',
  ),
);
reports(
  'a root in another publication of the subscription',
  underlined(
    `CREATE PUBLICATION root FOR TABLE logs ${VIA_ROOT};
CREATE PUBLICATION leaf FOR TABLE logs_1 WHERE (id > 5);
${subscription('«root», leaf')}`,
    'for subscription sub',
  ),
);
accepts('a partition that travels under its own name', 'CREATE PUBLICATION p FOR TABLE logs, logs_1 WHERE (id > 5);');
accepts('a partition whose root is not published', `CREATE PUBLICATION p FOR TABLE logs_1 WHERE (id > 5) ${VIA_ROOT};`);
accepts(
  'the same filter on the root',
  `CREATE PUBLICATION p FOR TABLE logs WHERE (5 < id), logs_1 WHERE (id > 5) ${VIA_ROOT};`,
);

fixes(
  'copies the filter',
  `${FILTERED}\nCREATE PUBLICATION every FOR TABLE t;\n${subscription('few, every')}`,
  `${FILTERED}\nCREATE PUBLICATION every FOR TABLE t WHERE (id > 5);\n${subscription('few, every')}`,
  { safety: 'unsafe', migration: ['publisher: ALTER PUBLICATION every SET TABLE t WHERE (id > 5);'] },
);
fixes(
  'removes the filter',
  'CREATE PUBLICATION p FOR TABLES IN SCHEMA public, TABLE t WHERE (id > 5);',
  'CREATE PUBLICATION p FOR TABLES IN SCHEMA public, TABLE t;',
);
