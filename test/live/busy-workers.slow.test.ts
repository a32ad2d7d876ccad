// Apply workers whose counters mislead.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { stepsOf } from '../../server/src/diagnosis/steps';
import { record } from '../../server/src/live/record';
import { streamOf } from './expectations';
import { Lab } from './lab';

let lab: Lab;

beforeAll(async () => {
  lab = await Lab.start();
});
afterEach(() => lab.reset());
afterAll(() => lab.stop());

const watch = () => record(lab.targets(), { seconds: 4 });
const rows = (count: number) => `SELECT n, repeat('x', 1000) FROM generate_series(1, ${count}) n`;

test('a scan inside one long transaction is found through the catalogs, in one of a thousand partitions', async () => {
  const fill = `INSERT INTO long SELECT n, 'x' FROM generate_series(1, 100000) n`;
  await lab.stream('long', {
    onPublisher: `${fill}; ALTER TABLE long REPLICA IDENTITY FULL`,
    onSubscriber: `DROP TABLE long; CREATE TABLE long (id bigint, note text) PARTITION BY LIST (id);
        DO $$ BEGIN FOR n IN -1000..-1 LOOP
          EXECUTE format('CREATE TABLE %I PARTITION OF long FOR VALUES IN (%s)', 'long' || n, n);
        END LOOP; END $$;
        CREATE TABLE long_all PARTITION OF long DEFAULT; ${fill}; ANALYZE long_all`,
  });
  await lab.walsender('long');
  await lab.publisher.query(`UPDATE long SET note = 'y' WHERE id > 80000`);
  const stream = streamOf(await watch(), 'long');
  expect(stream).toMatchObject({ verdict: 'apply-seq-scan', table: { name: 'long_all' } });
  expect(stepsOf(stream.advice).map(({ sql }) => sql)).toContainEqual(expect.stringMatching(/public.long.* \(id\);$/));
});

test("another session's scans, and a leader's wait for its parallel worker, leave apply-cpu as it is", async () => {
  await lab.configure(lab.publisher, 'logical_decoding_work_mem', '64kB');
  await lab.stream('big', {
    options: `streaming = ${lab.subscriber.version >= 16 ? 'parallel' : 'on'}`,
    onSubscriber: 'CREATE INDEX ON big (md5(repeat(note, 5000)))',
  });
  await lab.walsender('big');
  await lab.publisher.query(`INSERT INTO big ${rows(5000)}`);
  const reader = await lab.session(lab.subscriber);
  const scans = setInterval(() => reader.query('SELECT count(*) FROM big').catch(() => {}), 500);
  lab.defer(() => clearInterval(scans));
  expect(streamOf(await watch(), 'big')).toMatchObject({ verdict: 'apply-cpu', figures: { blockers: [] } });
});
