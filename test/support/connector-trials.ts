import type { Step } from '../../server/src/changes/step';
import { reviewFiles } from '../../server/src/review/workspace';
import { filtered, type Keys, project, readsFeed } from './configs';
import { edited, type Files } from './fixed-text';

/** A project whose connector loses rows or values of the table `notes`, with one fix of it. */
export interface ConnectorTrial {
  name: string;
  files: Files;
  /** The files after the fix's edits. */
  mended: Files;
  steps: readonly Step[];
}

const COLUMNS = '(id int PRIMARY KEY, tally int, body text)';
const ORDERS = `CREATE TABLE orders ${COLUMNS};\n`;
const NOTES = `CREATE TABLE notes ${COLUMNS};\n`;
const FULL = 'ALTER TABLE notes REPLICA IDENTITY FULL;\n';
const PARTITIONED = `CREATE TABLE notes ${COLUMNS} PARTITION BY LIST (id);
CREATE TABLE notes_0 PARTITION OF notes FOR VALUES IN (1, 5, 8);
CREATE TABLE notes_1 PARTITION OF notes DEFAULT;
ALTER TABLE notes_0 REPLICA IDENTITY FULL;
ALTER TABLE notes_1 REPLICA IDENTITY FULL;
${FULL}`;
const GUARDED = `${NOTES}${FULL}CREATE ROLE cdc LOGIN REPLICATION;
GRANT SELECT ON notes TO cdc;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON notes USING (id % 2 = 0);
`;
const feed = (members: string) => `CREATE PUBLICATION feed FOR TABLE ${members};\n`;
const lists = (tables: string) => ({ 'table.include.list': tables });
const notes = lists('public.notes');

const FAULTS: [rule: string, sql: string, keys: Keys][] = [
  ['consumer-table-unpublished', ORDERS + NOTES + FULL + feed('orders'), { ...readsFeed, ...notes }],
  ['consumer-table-unknown', `${ORDERS}ALTER TABLE orders RENAME TO notes;\n${FULL}`, lists('public.orders')],
  ['consumer-table-unknown', ORDERS + NOTES + FULL, { ...filtered, ...lists('public.orders,notes') }],
  ['consumer-partition-names', PARTITIONED + feed('notes'), { ...readsFeed, ...notes }],
  ['consumer-partition-names', PARTITIONED, notes],
  ['consumer-unchanged-toast', NOTES, notes],
  ['row-security-hides-rows', GUARDED, { ...notes, 'database.user': 'cdc' }],
  ['identity-missing', NOTES.replace(' PRIMARY KEY', ' NOT NULL'), notes],
];

/** Each fix of each fault. Left out are one that takes effect inside Debezium, and those that the cases prove. */
export function connectorTrials(): ConnectorTrial[] {
  return FAULTS.flatMap(([rule, sql, keys]) => {
    const own = Object.entries(project(sql, { 'database.user': 'postgres', ...keys }));
    const files = Object.fromEntries(own.map(([path, text]) => [`/project/${path}`, text]));
    const fixes = reviewFiles(files).findings.flatMap((finding) => (finding.rule === rule ? finding.fixes() : []));
    const followed = fixes.filter(({ title }) => !/PostProcessor|only inserts|primary key/i.test(title));
    if (followed.length === 0) throw new Error(`${rule} has no fix for\n${sql}`);
    return followed.map(({ title, edits, migration = [] }) => ({
      name: `${rule}: ${title}`,
      files,
      mended: edited(files, edits),
      steps: migration,
    }));
  });
}
