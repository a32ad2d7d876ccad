import { type Verification, type VerifyOptions, verifyServers } from '../../../server/src/live/verify/verify';
import { onStage, type Servers, type Stage } from '../../support/stage';

interface StreamParts {
  tables: string;
  rows?: string;
  /** The subscriber's tables, if they are not the publisher's. */
  copies?: string;
  published?: string;
}

export const stream = ({ tables, rows = '', copies = tables, published = 'ALL TABLES' }: StreamParts) =>
  `${tables}; ${rows}; CREATE PUBLICATION p FOR ${published};
-- replint-node subscriber
${copies}; CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;

/** Hands `work` a stage whose first copy is done. */
export function onCopy<T>(servers: Servers, script: string, work: (stage: Stage) => Promise<T>): Promise<T> {
  return onStage(servers, script, async (stage) => {
    await stage.settle();
    return work(stage);
  });
}

export function urlsOf({ databases }: Pick<Stage, 'databases'>, user?: string) {
  const urlOf = (node: string) => databases[node]!.cluster.url(databases[node]!.database, user);
  return { publisher: urlOf('publisher'), subscriber: urlOf('subscriber') };
}

export function verify(
  stage: Pick<Stage, 'databases'>,
  options: VerifyOptions = {},
  user?: string,
): Promise<Verification> {
  const { publisher, subscriber } = urlsOf(stage, user);
  return verifyServers({ publisher: { text: publisher }, subscriber: { text: subscriber } }, options);
}

export const onSubscriber = (stage: Stage, sql: string) => stage.apply(`-- replint-node subscriber\n${sql}`);

/** By table: its status, or if it differs its counts of missing, extra and changed rows. */
export function resultsOf({ tables }: Verification): Record<string, string | number[]> {
  return Object.fromEntries(
    tables.map(({ name, status, missing, extra, changed }) => [
      name.replace('public.', ''),
      status === 'differs' ? [missing, extra, changed] : status,
    ]),
  );
}

/** A column of each kind of hash, and for each two values that are easy to mistake for each other. */
export const LOOKALIKES = [
  ['bigint', '0', '4294967297'],
  ['int', '0', null],
  ['numeric', '1.5', '-1.5'],
  ['numeric', 'NaN', 'Infinity'],
  ['text', '', null],
  ['text', 'café', 'Café'],
  ['char(4)', 'a', ' a'],
  ['boolean', 'false', null],
  ['float8', '0.3', '0.30000000000000004'],
  ['float4', '0.1', '0.10000001'],
  ['timestamptz', '2024-03-01 12:00+01', '2024-03-01 12:00+02'],
  ['timestamp', 'infinity', '-infinity'],
  ['date', '2024-03-01', '2024-01-03'],
  ['interval', '1 day', '24 hours'],
  ['uuid', '00000000-0000-0000-0000-000000000001', '10000000-0000-0000-0000-000000000000'],
  ['bytea', '\\x', '\\x00'],
  ['json', '{"a": 1}', '{"a": 2}'],
  ['jsonb', '{"a": 1}', '{"a": -1}'],
  ['timestamptz[]', '{"2024-03-01 12:00+00",NULL}', '{"2024-03-01 12:00+00"}'],
  ['point', '(0.1,2)', '(2,0.1)'],
  ['bit(3)', '101', '100'],
  ['mood', 'sad', 'glad'],
  ['duo', '(,)', null],
] as const;

const literal = (value: string | null) => (value === null ? 'NULL' : `'${value}'`);
const TYPES = "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE duo AS (a int, b text)";
const COLUMNS = LOOKALIKES.map(([type], at) => `c${at} ${type}`);

/** One row for each pair. The subscriber has its columns the other way round, and one of its own. */
export const EVERY_TYPE = stream({
  tables: `${TYPES}; CREATE TABLE t (id int PRIMARY KEY, ${COLUMNS})`,
  rows: `INSERT INTO t SELECT generate_series(0, ${LOOKALIKES.length - 1}), ${LOOKALIKES.map(([, value]) => literal(value))}`,
  copies: `${TYPES}; CREATE TABLE t (own float8 DEFAULT random(), ${COLUMNS.toReversed()}, id int PRIMARY KEY)`,
});

export const SWAP_LOOKALIKES = LOOKALIKES.map(
  ([, , other], at) => `UPDATE t SET c${at} = ${literal(other)} WHERE id = ${at};`,
).join('\n');
