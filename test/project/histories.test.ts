// Which files make a history, in what order and on which node, and which are left out.
import { describe, expect, test } from 'vitest';
import { Workspace } from '../../server/src/review/workspace';
import { tempProject } from '../support/cli';
import { reviewOf, ROOT, rulesIn } from '../support/findings';
import { reviewOnDisk } from '../support/projects';

type Files = Record<string, string>;

const KEYLESS = 'CREATE TABLE vans (id int);\n';
const KEYED = 'CREATE TABLE vans (id int PRIMARY KEY);\n';
const PUBLISH = 'CREATE PUBLICATION fleet FOR TABLE vans;\n';
const ALL = 'CREATE PUBLICATION fleet FOR ALL TABLES;\n';
const HAZARD = KEYLESS + PUBLISH;
const MEND = 'ALTER TABLE vans ADD PRIMARY KEY (id);\n';
const UNDO = 'DROP PUBLICATION fleet;\nDROP TABLE vans;\n';
const subscribe = (name: string) => `CREATE SUBSCRIPTION ${name} CONNECTION 'host=db' PUBLICATION fleet;\n`;
const config = (value: object) => ({ 'replint.json': JSON.stringify(value) });
const ASSUMED = config({ assumePublished: ['public.*'] });
const changeset = (sql: string, attributes = '') =>
  `--liquibase formatted sql\n--changeset ann:1 ${attributes}\n${sql}`;
const changelog = (body: string) => `<databaseChangeLog>${body}</databaseChangeLog>`;
const include = (file: string, more = '') => `<include file="${file}" relativeToChangelogFile="true" ${more}/>`;
const sqitchPlan = (...lines: string[]) =>
  `%project=app\n\n${lines.map((line) => `${line} 2026-01-01T10:00:00Z Ann <ann@example.com>\n`).join('')}`;

const HAZARDS: [string, Files][] = [
  [
    'Flyway subfolders under nodes',
    { 'db/z/V1__a.sql': KEYLESS, 'db/a/V2__b.sql': PUBLISH, ...config({ nodes: { shop: { files: ['db'] } } }) },
  ],
  [
    'Flyway locations that a node lists in another order',
    {
      'a/V3__c.sql': 'ALTER TABLE vans DROP CONSTRAINT vans_pkey;',
      'a/V1__a.sql': HAZARD,
      'b/V2__b.sql': MEND,
      ...config({ nodes: { shop: { files: ['a', 'b'] } } }),
    },
  ],
  [
    'Flyway locations in flyway.conf',
    {
      'flyway.conf': 'flyway.locations=filesystem:a/x,filesystem:b/y',
      'a/x/V20240101__a.sql': KEYLESS,
      'b/y/V20240202__b.sql': PUBLISH,
    },
  ],
  [
    'Flyway folders of time stamps',
    { 'db/migration/core/x/V20240101__a.sql': KEYLESS, 'db/migration/cdc/V20240202__b.sql': PUBLISH },
  ],
  [
    'a repeatable Flyway file in its own folder',
    { 'sql/versioned/V1__a.sql': KEYLESS, 'sql/repeatable/R__feed.sql': PUBLISH },
  ],
  ['a Flyway callback', { 'sql/V1__a.sql': KEYLESS, 'sql/afterMigrate.sql': PUBLISH }],
  ['a Flyway baseline that lacks the publication', { 'sql/V1__a.sql': HAZARD, 'sql/B1__base.sql': KEYLESS }],
  ['a Flyway key that only tests add', { 'db/migration/V1__a.sql': HAZARD, 'db/migration/test/V2__b.sql': MEND }],
  [
    'a Liquibase changeset that is ignored',
    { 'db/a.sql': `${changeset(HAZARD)}--changeset ann:2 ignore:true\n${MEND}` },
  ],
  [
    'a Liquibase file that the changelog lacks',
    { 'db/changelog.xml': changelog(include('1.sql')), 'db/1.sql': changeset(HAZARD), 'db/2.sql': changeset(MEND) },
  ],
  [
    'a Liquibase include that is commented out',
    {
      'db/changelog.xml': changelog(`${include('1.sql')}<!-- ${include('2.sql')} -->`),
      'db/1.sql': HAZARD,
      'db/2.sql': MEND,
    },
  ],
  [
    'nested YAML changelogs on the class path',
    {
      'resources/db/changelog/db.changelog-master.yaml':
        'databaseChangeLog:\n  - include:\n      file: db/releases/first.yaml\n  - includeAll:\n      path: classpath:db/cdc\n',
      'resources/db/releases/first.yaml':
        'databaseChangeLog:\n  - changeSet:\n      id: 1\n      changes:\n        - sqlFile:\n            path: db/tables/vans.sql\n',
      'resources/db/tables/vans.sql': KEYLESS,
      'resources/db/cdc/feed.sql': PUBLISH,
    },
  ],
  [
    'a changelog that liquibase.properties names',
    {
      'liquibase.properties': 'changeLogFile=root.xml',
      'root.xml': changelog(include('z/a.sql') + include('a/b.sql')),
      'z/a.sql': KEYLESS,
      'a/b.sql': PUBLISH,
    },
  ],
  [
    'a Liquibase delimiter',
    {
      'db/a.sql': changeset(
        'CREATE TABLE vans (id int)\n/\nCREATE PUBLICATION fleet FOR TABLE vans\n/\n',
        'endDelimiter:/',
      ),
    },
  ],
  [
    'a Sqitch plan',
    {
      'db/sqitch.plan': sqitchPlan('vans', '@v1', 'cdc/feed [vans]'),
      'db/deploy/vans.sql': KEYLESS,
      'db/deploy/cdc/feed.sql': PUBLISH,
      'db/revert/cdc/feed.sql': UNDO,
    },
  ],
  [
    'a Sqitch script that the plan lacks',
    { 'sqitch.plan': sqitchPlan('vans'), 'deploy/vans.sql': HAZARD, 'deploy/key.sql': MEND },
  ],
  [
    'a Drizzle file that the journal lacks',
    { 'db/meta/_journal.json': '{"entries":[{"tag":"0000_a"}]}', 'db/0000_a.sql': HAZARD, 'db/0001_b.sql': MEND },
  ],
  ["Play's older marks", { 'conf/evolutions/default/1.sql': `# Vans\n\n# --- !Ups\n${HAZARD}\n# --- !Downs\n${UNDO}` }],
  ['MyBatis', { 'scripts/20240101000000_a.sql': `-- // Vans\n${HAZARD}\n-- //@UNDO\n${UNDO}` }],
  [
    'postgrator',
    { 'm/001.do.vans.sql': KEYLESS, 'm/002.do.sql': PUBLISH, 'm/002.undo.sql': UNDO, 'm/001.undo.vans.sql': UNDO },
  ],
  ['a Down heading', { 'm/1_a.sql': `-- Up\n${HAZARD}\n-- Down\n${UNDO}` }],
  ['a Down heading alone', { 'm/1_a.sql': `${HAZARD}\n-- ==== DOWN MIGRATION ====\n${UNDO}` }],
  ['year folders', { 'm/2023/12/001_a.sql': KEYLESS, 'm/2024/01/001_b.sql': PUBLISH }],
  ['release folders', { 'migrations/v1.9/1_a.sql': KEYLESS, 'migrations/v1.10/1_b.sql': PUBLISH }],
  ['a folder for each migration', { 'migrations/1_a/tables.sql': KEYLESS, 'migrations/2_b/cdc.sql': PUBLISH }],
  [
    'a name that ends in "down" on the day of another',
    { 'm/2024-03-02_all.sql': ALL, 'm/2024-03-02_drill_down.sql': KEYLESS },
  ],
  ['a lone script whose name ends in "down"', { 'drill_down.sql': HAZARD }],
  ['a down file of a dated migration', { 'm/2024-03-02_vans.sql': HAZARD, 'm/2024-03-02_vans_down.sql': UNDO }],
  ['_up and _down pairs', { 'm/1_vans_up.sql': HAZARD, 'm/1_vans_down.sql': UNDO }],
  [
    'a rollback file under nodes',
    { 'm/1_a.sql': HAZARD, 'm/1_a_rollback.sql': UNDO, ...config({ nodes: { shop: { files: ['m'] } } }) },
  ],
  [
    'a file that a node names, whatever it is called',
    { 'a.sql': KEYLESS, 'down.sql': PUBLISH, ...config({ nodes: { shop: { files: ['a.sql', 'down.sql'] } } }) },
  ],
  [
    'a script that only sounds like a dump',
    { 'm/1_a.sql': ALL, 'm/add_schema_notes.sql': KEYLESS, ...config({ nodes: { shop: { files: ['m'] } } }) },
  ],
  [
    'TABLES IN SCHEMA beside a schema',
    { 'db/tables.sql': KEYLESS, 'db/cdc.sql': 'CREATE PUBLICATION p FOR TABLES IN SCHEMA public;' },
  ],
  ['a script that publishes the history beside it', { 'db/1_a.sql': KEYLESS, 'db/publication.sql': ALL }],
  [
    'parts that one script includes',
    {
      'db/all.sql': '\\ir parts/vans.sql\n\\ir cdc/feed.sql\n',
      'db/parts/vans.sql': KEYLESS,
      'db/cdc/feed.sql': PUBLISH,
    },
  ],
  ['a file whose include is commented out', { 'db/all.sql': '-- \\ir vans.sql\n', 'db/vans.sql': HAZARD }],
  [
    'a schema that a test includes and mends',
    { 'tests/setup.sql': `\\ir ../db/vans.sql\n${MEND}`, 'db/vans.sql': HAZARD },
  ],
  ['a column named engine', { ...ASSUMED, 'm/1_a.sql': KEYLESS, 'm/2_b.sql': "UPDATE cars SET engine = 'v8';" }],
  [
    'MySQL in comments and strings',
    {
      ...ASSUMED,
      'm/1_a.sql': `-- autoincrement, as CREATE TABLE \`t\`\n${KEYLESS}COMMENT ON TABLE vans IS 'int AUTO_INCREMENT) ENGINE=InnoDB';`,
    },
  ],
  ['a folder that only mentions another database', { ...ASSUMED, 'mysql-to-postgres/m/1_a.sql': KEYLESS }],
  [
    'a project within a folder named oracle',
    { 'oracle/replint.json': ASSUMED['replint.json'], 'oracle/m/1_a.sql': KEYLESS },
  ],
  ["PostgreSQL's types in a folder named oracle", { ...ASSUMED, 'oracle/1_a.sql': 'CREATE TABLE vans (load jsonb);' }],
  [
    'a node in a folder named sqlite',
    { 'sqlite/1_a.sql': KEYLESS, ...config({ assumePublished: ['*'], nodes: { shop: { files: ['sqlite'] } } }) },
  ],
  ['a table that assumePublished names', { 'mysql/1_a.sql': KEYLESS, ...config({ assumePublished: ['public.vans'] }) }],
  ['the only history that assumePublished can mean', { ...ASSUMED, 'db/sqlite/1_a.sql': KEYLESS }],
];

const ASSUMED_ELSEWHERE = { ...ASSUMED, 'shop/1_a.sql': KEYED };

const SOUND: [string, Files][] = [
  ["a folder of SQLite's migrations", { ...ASSUMED_ELSEWHERE, 'db/migration_jobs_sqlite/1_a.sql': KEYLESS }],
  [
    'two Flyway databases that both count from 1',
    { 'db/migration/shop/V1__a.sql': KEYLESS, 'db/migration/depot/V1__a.sql': KEYED + PUBLISH },
  ],
  [
    "another vendor's Flyway folder",
    { 'db/migration/mysql/V1__a.sql': KEYLESS, 'db/migration/postgresql/V2__a.sql': KEYED + PUBLISH },
  ],
  [
    'a Flyway baseline after the migrations that it restates',
    { 'sql/V1__a.sql': KEYED + PUBLISH, 'sql/B1__base.sql': KEYED + PUBLISH },
  ],
  [
    'a reworked Sqitch change',
    {
      'sqitch.plan': sqitchPlan('vans', '@v1', 'vans [vans@v1]'),
      'deploy/vans@v1.sql': HAZARD,
      'deploy/vans.sql': MEND,
    },
  ],
  [
    'a Liquibase rollback file',
    {
      'db/changelog.xml': changelog(
        '<changeSet><sqlFile path="a.sql"/><rollback><sqlFile path="b.sql"/></rollback></changeSet>',
      ),
      'db/a.sql': KEYED + PUBLISH,
      'db/b.sql': 'ALTER TABLE vans DROP CONSTRAINT vans_pkey;',
    },
  ],
  [
    "Play's doubled semicolons",
    { 'default/1.sql': `-- !Ups\n${HAZARD}DO $$ BEGIN ${MEND.replace(';', ';;')} END $$;` },
  ],
  [
    'a Down heading that Supabase runs like any comment',
    { 'supabase/migrations/1_a.sql': `${HAZARD}-- Down\n${UNDO}` },
  ],
  ['a comment that starts with "down"', { 'm/1_a.sql': `${HAZARD}-- down here comes the key\n${MEND}` }],
  ['numbered examples', { 'examples/01-basic/1_a.sql': KEYED + PUBLISH, 'examples/02-more/1_a.sql': KEYED + PUBLISH }],
  [
    'a key in a third script beside FOR ALL TABLES',
    { 'db/schema.sql': KEYLESS, 'db/keys.sql': MEND, 'db/cdc.sql': ALL },
  ],
  ['rival schemas beside FOR ALL TABLES', { 'db/old.sql': KEYLESS, 'db/new.sql': KEYED, 'db/cdc.sql': ALL }],
  [
    'a dump in the folder of a node',
    {
      'm/1_a.sql': KEYED + PUBLISH,
      'm/full_schema.sql': KEYED + PUBLISH,
      ...config({ nodes: { shop: { files: ['m'] } } }),
    },
  ],
  [
    'numbered parts that the including script mends',
    { 'db/all.sql': `\\ir parts/1_a.sql\n${MEND}`, 'db/parts/1_a.sql': HAZARD },
  ],
  [
    'numbered subscribers',
    {
      'primary/init.sql': KEYED + PUBLISH,
      'replica/1_east.sql': KEYED + subscribe('east'),
      'replica/2_west.sql': KEYED + subscribe('west'),
    },
  ],
  [
    'subscribers that share a script',
    {
      'source/init.sql': KEYED + PUBLISH,
      'target/east.sql': KEYLESS + subscribe('east'),
      'target/west.sql': KEYLESS + subscribe('west'),
      'target/keys.sql': MEND,
    },
  ],
  [
    "MySQL's code",
    { ...ASSUMED_ELSEWHERE, 'm/1_a.sql': KEYLESS, 'm/2_b.sql': 'CREATE TABLE cars (id int) ENGINE=InnoDB;' },
  ],
  [
    "SQLite's code",
    { ...ASSUMED_ELSEWHERE, 'm/1_a.sql': `${KEYLESS}CREATE TABLE cars (id INTEGER PRIMARY KEY AUTOINCREMENT);` },
  ],
];

describe.each([
  ['reports the keyless table of', HAZARDS, ['identity-missing']],
  ['says nothing about', SOUND, []],
])('%s', (_, projects, rules) => {
  test.each(projects)('%s', (_, files) => {
    const { findings } = reviewOnDisk(tempProject(files));
    expect(findings.filter(({ severity }) => severity !== 'info').map(({ rule }) => rule)).toEqual(rules);
  });
});

test('two subscriptions of one database still overlap', () => {
  const files = {
    'source/init.sql': KEYED + PUBLISH,
    'target/east.sql': KEYED + subscribe('east'),
    'target/west.sql': subscribe('west'),
  };
  expect(rulesIn(files)).toEqual(['split-overlap']);
});

test('a history that only subscribes is no publisher', () => {
  const { topologies } = reviewOf({ 'a/db/1_a.sql': KEYED + subscribe('east'), 'b/db/1_a.sql': KEYED });
  expect(topologies.flatMap(({ deployment }) => [...deployment.catalogs.keys()])).toEqual(['subscriber', 'publisher']);
});

test('each file that is left out has its reason', () => {
  const { leftOut } = reviewOf({
    ...config({ exclude: ['m/4_*'] }),
    'm/1_a.sql': `${KEYED}${PUBLISH}\\ir ../parts/grants.sql`,
    'm/1_a.down.sql': UNDO,
    'm/3_data.go': '',
    'm/4_old.sql': '',
    'm/schema.sql': KEYED,
    'm/seed.sql': '',
    'parts/grants.sql': '',
    'sql/B2__base.sql': '',
    'sql/V1__a.sql': '',
    'sqlite/1_a.sql': KEYED,
  });
  expect(leftOut.map(({ path, reason }) => `${path.slice(ROOT.length + 1)}: ${reason}`)).toEqual([
    'm/1_a.down.sql: it undoes a migration',
    'm/3_data.go: it is not SQL',
    'm/4_old.sql: replint.json excludes it',
    'm/schema.sql: it is a dump, so it is reviewed on its own',
    'm/seed.sql: it is not named like a migration, so it is reviewed on its own',
    'parts/grants.sql: it runs where ../m/1_a.sql includes it',
    'sql/V1__a.sql: B2__base.sql restates it',
    'sqlite/1_a.sql: it is written for another database system',
  ]);
});

test('after edits that move files, a workspace says what a new one says', () => {
  const describeReview = (workspace: Workspace) => {
    const { findings, leftOut } = workspace.review();
    return [findings.map(({ rule, span }) => `${rule} ${span.file.path}`), leftOut];
  };
  const projects = [...HAZARDS, ...SOUND].map(([, files]) => Object.entries(files));
  const texts = ['', KEYLESS, ALL, MEND, '-- atlas:checkpoint\n', 'CREATE TABLE cars (id int) ENGINE=InnoDB;'];
  for (const files of projects) {
    const workspaceOf = (entries: [string, string][]) => {
      const workspace = new Workspace();
      for (const [name, text] of entries) workspace.setFile(`${ROOT}/${name}`, text);
      return workspace;
    };
    const edited = workspaceOf(files);
    for (const [name, original] of files.filter(([each]) => each.endsWith('.sql'))) {
      for (const text of [...texts, original]) {
        edited.review();
        edited.setFile(`${ROOT}/${name}`, text);
        expect(describeReview(edited), `${name}: ${text}`).toEqual(
          describeReview(workspaceOf([...files, [name, text]])),
        );
      }
    }
  }
});
