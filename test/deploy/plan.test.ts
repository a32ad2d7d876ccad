import { describe, expect, test } from 'vitest';
import { planFrom, planMarkdown, planNewest, subscriberFiles, touchesPublishedTable } from '../../server/src/deploy';
import { reviewFiles } from '../../server/src/review/workspace';
import { SEED } from '../support/seed';
import { generatedScenario } from './generator';
import { filesOf, outline, planOf, type Scenario, subscribe } from './scenario';
import { orders, SCENARIOS } from './scenarios';

const ADD = 'ALTER TABLE orders ADD COLUMN region text;';
const REQUIRE = 'ALTER TABLE orders ALTER COLUMN region SET NOT NULL;';
const FILL = `${ADD} UPDATE orders SET region = 'eu'; ${REQUIRE}`;
const MIGRATION = 'publisher: 003_new.sql';
const qualified = (sql: string) => `subscriber: ${sql.replace('orders', 'public.orders')}`;
const messages = (remarks: readonly { message: string }[]) => remarks.map(({ message }) => message);
const topologyOf = (files: Record<string, string>) => reviewFiles(files).topologies[0]!;

test.for(Object.entries(SCENARIOS))('it pauses only where it must: %s', ([, scenario]) => {
  const { steps, problems } = planOf(scenario);
  expect(messages(problems)).toEqual([]);
  expect(steps.some(({ action }) => action === 'pause')).toBe(scenario.pauses ?? false);
});

test('a pause names its tables, those that cascade to them, and the way to do without', () => {
  const scenario = orders('ALTER TABLE orders RENAME note TO remark;');
  const publisher = `${scenario.publisher} ALTER TABLE orders ADD FOREIGN KEY (qty) REFERENCES extras ON DELETE CASCADE NOT VALID;`;
  expect(planOf({ ...scenario, publisher }).steps[0]!.why).toMatch(
    /^Stop writing to orders, extras\. .* expand and contract: add a new column/,
  );
});

test('a step that drops data says so first', () => {
  expect(planOf(orders('ALTER TABLE orders DROP note;')).steps.at(-1)!.why).toMatch(
    /^Destroys data: drops column note/,
  );
});

test('the UPDATE that sends values fires no trigger, and is left out where the migration has one', () => {
  const add = 'ALTER TABLE orders ADD made timestamptz DEFAULT now();';
  const trigger = 'CREATE TRIGGER stamp BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION stamp();';
  expect(outline(planOf(orders(trigger + add)))[2]).toMatch(
    /DISABLE TRIGGER stamp; UPDATE .* ENABLE TRIGGER stamp; COMMIT;$/,
  );
  expect(outline(planOf(orders(`${add} UPDATE orders SET made = made;`))).join()).not.toContain('UPDATE');
});

test('line ends, letter case and quotes change nothing', () => {
  const odd = `\uFEFFalter table\r\n"orders"  ADD column REGION text;\r\nupdate ORDERS set region = 'eu';\r\nALTER TABLE public.orders ALTER "region" SET NOT NULL -- at last`;
  const { steps } = planOf(orders(odd));
  expect(outline({ steps }).map((line) => line.toLowerCase())).toEqual(
    outline(planOf(orders(FILL))).map((line) => line.toLowerCase()),
  );
  expect(steps[1]!.sql).toMatch(/NOT NULL[^-]*(?:-- at last\n)?;\nCOMMIT;$/);
});

describe('a subscriber that differs from the publisher', () => {
  const differing = (sql: string, change: string) =>
    outline(planOf(orders(change, { subscribers: { subscriber: sql + subscribe() } })));

  test('does not get what it has already', () => {
    expect(differing(ADD, ADD)).toEqual([MIGRATION]);
    expect(
      differing('ALTER TABLE orders ALTER qty TYPE numeric;', 'ALTER TABLE orders ALTER qty TYPE bigint;'),
    ).toEqual([MIGRATION]);
  });

  test('drops a constraint under its own name for it', () => {
    const scenario = orders('ALTER TABLE orders DROP CONSTRAINT theirs;', {
      subscribers: { subscriber: `ALTER TABLE orders ADD CONSTRAINT ours CHECK (qty > 0); ${subscribe()}` },
    });
    const publisher = `${scenario.publisher} ALTER TABLE orders ADD CONSTRAINT theirs CHECK (qty > 0);`;
    expect(outline(planOf({ ...scenario, publisher }))[0]).toBe(
      qualified('ALTER TABLE orders DROP CONSTRAINT IF EXISTS ours;'),
    );
  });

  test('may have views that do not read the column', () => {
    const views =
      'CREATE VIEW a AS SELECT count(*) FROM orders; CREATE VIEW b AS SELECT e.id, note FROM orders, extras e;';
    expect(differing(views, 'ALTER TABLE orders ALTER id TYPE bigint;')).toHaveLength(2);
  });

  test('is left alone by a change to what it does not get', () => {
    expect(outline(planOf(orders(`${FILL} ALTER TABLE extras DROP code;`, {}, 'TABLE orders (id)')))).toEqual([
      MIGRATION,
    ]);
  });
});

describe('a publication that is made elsewhere', () => {
  test('is taken to have the tables of its subscriber', () => {
    expect(outline(planOf(orders(ADD, { publisher: 'SELECT 1;' })))).toEqual([qualified(ADD), MIGRATION]);
  });

  test('is taken to have those of assumePublished', () => {
    const files = filesOf(orders(ADD, { publisher: 'SELECT 1;', hidesSubscribers: true }));
    const topology = topologyOf({ ...files, '/repo/replint.json': '{ "assumePublished": ["orders"] }' });
    expect(outline(planNewest(topology))).toEqual([qualified(ADD), MIGRATION]);
  });
});

describe.for([false, true])("the subscriber's own files, guessed: %s", (guess) => {
  const withOwn = (change: string, ...own: string[]) => planOf(orders(change, { own }), { guess });

  test('are used where they fit', () => {
    const plan = withOwn(FILL, ADD, REQUIRE);
    expect(outline(plan)).toEqual(['subscriber: 003_new.sql', MIGRATION, 'wait', 'subscriber: 004_new.sql']);
    expect([plan.notes, plan.unwritten]).toEqual([[], []]);
  });

  test('are told what they lack', () => {
    const plan = withOwn(FILL, ADD);
    expect(outline(plan)).toEqual(['subscriber: 003_new.sql', MIGRATION, 'wait', qualified(REQUIRE)]);
    expect(messages(plan.notes)).toEqual([
      expect.stringContaining('lack SQL that makes column region of orders NOT NULL'),
    ]);
  });

  test.for([
    ['comes too early', FILL, ADD + REQUIRE, 'has to wait until after the migration'],
    ['differs', ADD, 'ALTER TABLE orders ADD region varchar(2);', 'in another way'],
    ['drops what is still sent', ADD, `${ADD} ALTER TABLE orders DROP note;`, 'takes away column note of orders'],
    ['repeats rows', 'INSERT INTO orders VALUES (9);', 'INSERT INTO orders VALUES (9);', 'repeats a change of rows'],
    [
      'converts twice',
      ...Array<string>(2).fill('ALTER TABLE orders ALTER qty TYPE int USING qty * 2;'),
      'already converted',
    ],
  ])('are held back where a statement %s', ([, change, own, reason]) => {
    const plan = withOwn(change!, own!);
    expect(outline(plan)).toEqual(outline(planOf(orders(change!))));
    expect(messages(plan.notes)).toEqual([expect.stringContaining(reason!)]);
  });
});

test('the newest file of a subscriber is not run again for a change that it has nothing to do with', () => {
  const plan = planOf(orders([ADD, 'ALTER TABLE orders ADD more int;'], { own: [ADD] }), { guess: true });
  expect(outline(plan)).toEqual([qualified('ALTER TABLE orders ADD COLUMN more int;'), 'publisher: 004_new.sql']);
});

test('the only other node is the subscriber where the subscription is made by hand', () => {
  const files = filesOf(orders(ADD, { subscribers: { replica: 'SELECT 1;' } }));
  const nodes = { publisher: { files: ['publisher/*.sql'] }, replica: { files: ['replica/*.sql'] } };
  const topology = topologyOf({ ...files, '/repo/replint.json': JSON.stringify({ nodes }) });
  const plan = planNewest(topology);
  expect(plan.steps.map(({ node }) => node)).toEqual(['replica', 'publisher']);
  expect(subscriberFiles(topology, plan, new Date()).map(({ path }) => path)).toEqual(['/repo/replica/003_new.sql']);
});

test('a subscription that the deploy creates comes last', () => {
  const plan = planOf(
    orders(ADD, { subscribers: { subscriber: "SELECT 'no subscription';" }, own: [ADD + subscribe()] }),
  );
  expect(outline(plan)).toEqual([MIGRATION, 'subscriber: 003_new.sql']);
});

const TWO_WAY = {
  publisher: `CREATE PUBLICATION feed FOR TABLE orders; ${subscribe('back', 'subscriber', 'back')}`,
  subscribers: { subscriber: `${subscribe()} CREATE PUBLICATION back FOR TABLE orders;` },
};
const subscribing = (sql: string) => ({ subscribers: { subscriber: sql } });

test.for<[string, string, Partial<Scenario>?]>([
  ['ALTER PUBLICATION feed ADD TABLE orders;', 'The server refuses'],
  ['ALTER TABLE orders ADD ADD;', 'does not parse'],
  ['ALTER TABLE orders ADD ${name} int;', 'placeholder'],
  ["CREATE ROLE app PASSWORD 'secret';", 'holds a password'],
  ['DO $$ BEGIN EXECUTE (SELECT ddl FROM todo); END $$;', 'Replint cannot'],
  ['ALTER PUBLICATION feed RENAME TO other;', 'goes away'],
  ['CREATE TABLE sums AS SELECT 1 AS n; ALTER PUBLICATION feed ADD TABLE sums;', 'do not show the columns of sums'],
  [
    'DO $$ BEGIN UPDATE orders SET qty = 1; ALTER TABLE orders RENAME qty TO n; UPDATE orders SET n = 2; END $$;',
    'cannot be run in parts',
  ],
  [ADD, 'sends orders back', TWO_WAY],
  [
    'ALTER PUBLICATION feed ADD TABLE extras;',
    'two_phase',
    subscribing(subscribe().replace(';', ' WITH (two_phase);')),
  ],
  ...['DROP qty', 'ALTER qty TYPE bigint'].map((action): [string, string, Partial<Scenario>] => [
    `ALTER TABLE orders ${action};`,
    'View sums on subscriber reads column qty',
    subscribing(`${subscribe()} CREATE VIEW sums AS SELECT sum(qty) FROM orders;`),
  ]),
  [
    'DROP TABLE orders;',
    'View everything',
    subscribing(`${subscribe()} CREATE VIEW everything AS SELECT * FROM orders;`),
  ],
  [
    'ALTER TABLE orders DROP qty;',
    'names column qty',
    subscribing(`${subscribe()} CREATE PUBLICATION relay FOR TABLE orders (id, qty);`),
  ],
])('it cannot plan %s', ([change, reason, more]) => {
  const plan = planOf(orders(change, more));
  expect([plan.steps, messages(plan.problems)]).toEqual([[], [expect.stringContaining(reason)]]);
  expect(planMarkdown(plan, String)).not.toContain('secret');
});

test('Markdown keeps names and SQL as text', () => {
  const markdown = planMarkdown(planOf(orders('ALTER TABLE orders ADD "<b>[x](y)```" int;')), String);
  expect(markdown).toContain('Adds column "\\<b\\>\\[x\\](y)\\`\\`\\`" to orders.');
  expect(markdown).toContain('   ````sql\n   ALTER TABLE');
});

test('only a migration that bears on a running stream touches a published table', () => {
  const touches = (change: string) =>
    touchesPublishedTable(topologyOf(filesOf(orders(change))), '/repo/publisher/003_new.sql');
  const changes = [
    ADD,
    "ALTER TYPE stage ADD VALUE 'x';",
    'ALTER PUBLICATION feed ADD TABLE extras;',
    'ALTER TABLE extras DROP code;',
  ];
  expect(changes.map(touches)).toEqual([true, true, true, false]);
});

test.for(Array.from({ length: 40 }, (_, at) => at))(
  'the files written for generated migrations %i fit their plan',
  (at) => {
    const scenario = generatedScenario(`${SEED} files ${at}`);
    const files = filesOf(scenario);
    const path = '/repo/publisher/003_new.sql';
    const review = reviewFiles(files);
    const findings = review.findings.map(({ message }) => message);
    const topology = review.topologies[0]!;
    const tables = () =>
      topology.catalogs.map((catalog) =>
        catalog.tables().map(({ name, columns }) => [name, columns.map((column) => column.name)]),
      );
    const before = tables();
    const plan = planFrom(topology, path);
    const context = [scenario.change, findings].flat().join('\n');
    expect(messages(plan.problems), context).toEqual([]);
    expect(tables(), 'planning leaves the catalogs as they were').toEqual(before);

    const written = subscriberFiles(topology, plan, new Date()).map(({ path: own, text }) => [own, text]);
    const again = planFrom(topologyOf({ ...files, ...Object.fromEntries(written) }), path);
    const statementsOf = ({ steps }: typeof plan) =>
      steps.flatMap(({ action, node, sql = '' }) =>
        (action === 'run' ? sql.split('\n').filter((line) => !/^(BEGIN|COMMIT);$/.test(line)) : [action]).map(
          (line) => `${node} ${line}`,
        ),
      );
    expect(messages(again.notes), context).toEqual([]);
    expect(statementsOf(again), context).toEqual(statementsOf(plan));
  },
);
