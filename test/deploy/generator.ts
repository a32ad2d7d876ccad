import { Dice } from '../catalog/differential/dice';
import { type Scenario, subscribe } from './scenario';

// Migrations that succeed whatever the application has written: each makes its own precondition true first.

interface ColumnSketch {
  name: string;
  type: string;
  isRequired?: boolean;
  hasCheck?: boolean;
}

interface TableSketch {
  schema: string;
  name: string;
  columns: ColumnSketch[];
  /** The name of its primary key. */
  key: string;
  isPublished: boolean;
  isPartitioned?: boolean;
}

const VALUES: Record<string, string> = {
  int: '7',
  bigint: '7',
  'numeric(12,2)': '1.25',
  'numeric(18,4)': '1.25',
  text: "'x'",
  uuid: "'00000000-0000-0000-0000-000000000001'",
  timestamptz: "'2024-01-01'",
  mood: "'calm'",
};
const BY_CHANCE: Record<string, string> = {
  int: '(random() * 100)::int',
  text: 'md5(random()::text)',
  uuid: 'gen_random_uuid()',
  timestamptz: 'clock_timestamp()',
};
/** For each type, the types that it can become, each with its USING clause. `@` is the column. */
const CONVERSIONS: Record<string, [type: string, using?: string][]> = {
  int: [['bigint'], ['text'], ['numeric(18,4)'], ['bigint', '@ + 1'], ['uuid', 'md5(@::text)::uuid']],
  bigint: [['text'], ['int', '@ % 1000']],
  'numeric(12,2)': [['numeric(18,4)'], ['bigint', '@ * 100'], ['bigint']],
  'numeric(18,4)': [['bigint']],
  text: [
    ['text', 'upper(@)'],
    ['int', 'length(@)'],
    ['uuid', 'gen_random_uuid()'],
  ],
  uuid: [['text'], ['text', "'id ' || @"]],
  timestamptz: [['bigint', 'extract(epoch FROM @)']],
  mood: [['text']],
};

const SCHEMA = `CREATE SCHEMA app; CREATE TYPE mood AS ENUM ('calm', 'glad');
CREATE TABLE one (id int PRIMARY KEY, a int, b text, c mood NOT NULL);
CREATE TABLE two (id int PRIMARY KEY, a numeric(12,2) NOT NULL, b text CONSTRAINT b_check CHECK (b::text <> 'never'));
CREATE TABLE parts (id int PRIMARY KEY, a int, b text) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE parts_high PARTITION OF parts FOR VALUES FROM (10) TO (100000000);
CREATE TABLE spare (id int PRIMARY KEY, a int);`;
const ROWS = `INSERT INTO one VALUES (1, 1, (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n), 'glad'), (2, NULL, NULL, 'calm');
INSERT INTO two VALUES (1, 1.5, 'b'); INSERT INTO parts VALUES (1, 1, 'p'), (11, NULL, NULL); INSERT INTO spare VALUES (1, 1);`;

class Migrations {
  #names = 0;
  #label = 'glad';
  readonly #tables: TableSketch[];

  constructor(
    private readonly dice: Dice,
    private readonly publishesAll: boolean,
  ) {
    const table = (name: string, ...columns: ColumnSketch[]) => ({
      schema: 'public',
      name,
      key: `${name}_pkey`,
      columns,
      isPublished: true,
    });
    this.#tables = [
      table(
        'one',
        { name: 'a', type: 'int' },
        { name: 'b', type: 'text' },
        { name: 'c', type: 'mood', isRequired: true },
      ),
      table('two', { name: 'a', type: 'numeric(12,2)', isRequired: true }, { name: 'b', type: 'text', hasCheck: true }),
      { ...table('parts', { name: 'a', type: 'int' }, { name: 'b', type: 'text' }), isPartitioned: true },
      { ...table('spare', { name: 'a', type: 'int' }), isPublished: publishesAll },
    ];
  }

  file(): string {
    const { dice } = this;
    if (dice.chance(0.08)) return `ALTER TYPE mood ADD VALUE '${this.#fresh('label')}';`;
    // Statements on one table get in each other's way the most.
    const favourite = dice.pick(this.#tables);
    const statements = Array.from({ length: dice.pick([1, 2, 3, 4, 6]) }, () =>
      this.#change(this.#tables.includes(favourite) && dice.chance(0.7) ? favourite : dice.pick(this.#tables)),
    );
    return statements.filter(Boolean).join('\n') || 'SELECT 1;';
  }

  #fresh(stem: string): string {
    return `${stem}_${++this.#names}`;
  }

  #change(table: TableSketch): string {
    const { dice } = this;
    const name = `${table.schema}.${table.name}`;
    const alter = (action: string) => `ALTER TABLE ${name} ${action};`;
    const column = table.columns.length > 0 ? dice.pick(table.columns) : undefined;
    if (!column) return this.#addColumn(table, alter);
    const constraint = `${column.name}_check`;
    return dice.weighted([
      [4, () => this.#addColumn(table, alter)],
      [
        2,
        () => ((table.columns = table.columns.filter((each) => each !== column)), alter(`DROP COLUMN ${column.name}`)),
      ],
      [
        2,
        () =>
          column.hasCheck ? '' : alter(`RENAME COLUMN ${column.name} TO ${(column.name = this.#fresh('renamed'))}`),
      ],
      [column.hasCheck ? 0 : 3, () => this.#convert(column, alter)],
      [
        2,
        () => {
          column.isRequired = !column.isRequired;
          if (!column.isRequired) return alter(`ALTER ${column.name} DROP NOT NULL`);
          const fill = `UPDATE ${name} SET ${column.name} = ${VALUES[column.type]} WHERE ${column.name} IS NULL;`;
          return `LOCK ${name}; ${fill} ${alter(`ALTER ${column.name} SET NOT NULL`)}`;
        },
      ],
      [
        1,
        () => {
          column.hasCheck = !column.hasCheck;
          return alter(
            column.hasCheck
              ? `ADD CONSTRAINT ${constraint} CHECK (${column.name}::text <> 'never')`
              : `DROP CONSTRAINT ${constraint}`,
          );
        },
      ],
      [
        column.hasCheck ? 2 : 0,
        () =>
          alter(
            `DROP CONSTRAINT ${constraint}, ADD CONSTRAINT ${constraint} CHECK (${column.name}::text <> '${this.#fresh('never')}')`,
          ),
      ],
      [
        0.7,
        () => {
          const [drop, add] = [
            `DROP CONSTRAINT ${table.key}`,
            `ADD CONSTRAINT ${(table.key = this.#fresh('key'))} PRIMARY KEY (id)`,
          ];
          return dice.chance(0.5) ? alter(`${drop}, ${add}`) : `${alter(drop)} ${alter(add)}`;
        },
      ],
      [1, () => `CREATE UNIQUE INDEX ON ${name} (id, (md5(id::text)));`],
      [2, () => `UPDATE ${name} SET ${column.name} = ${VALUES[column.type]} WHERE id % 2 = ${dice.pick([0, 1])};`],
      [1, () => `DELETE FROM ${name} WHERE id % 3 = 2;`],
      [1, () => this.#changeTable(table, alter)],
      [1, () => this.#newTable()],
      [0.5, () => `ALTER TYPE mood RENAME VALUE '${this.#label}' TO '${(this.#label = this.#fresh('label'))}';`],
    ]);
  }

  #addColumn(table: TableSketch, alter: (action: string) => string): string {
    const { dice } = this;
    const type = dice.pick(Object.keys(VALUES));
    // A name that was dropped a moment ago is the hard case.
    const name = ['a', 'b'].find((old) => !table.columns.some((each) => each.name === old)) ?? this.#fresh('added');
    const fill = dice.pick([undefined, VALUES[type], BY_CHANCE[type]]);
    const isRequired = fill !== undefined && dice.chance(0.5);
    table.columns.push({ name, type, isRequired });
    const add = alter(`ADD COLUMN ${name} ${type}${fill ? ` DEFAULT ${fill}` : ''}${isRequired ? ' NOT NULL' : ''}`);
    return add + dice.maybe(0.3, ` ${alter(`ALTER ${name} DROP DEFAULT`)}`);
  }

  #convert(column: ColumnSketch, alter: (action: string) => string): string {
    const [type, using] = this.dice.pick(CONVERSIONS[column.type]!);
    column.type = type;
    const conversion = using ? ` USING ${using.replace('@', column.name)}` : '';
    return alter(`ALTER ${column.name} DROP DEFAULT, ALTER ${column.name} TYPE ${type}${conversion}`);
  }

  #changeTable(table: TableSketch, alter: (action: string) => string): string {
    const { dice } = this;
    const name = `${table.schema}.${table.name}`;
    if (!table.isPublished) return ((table.isPublished = true), `ALTER PUBLICATION feed ADD TABLE ${name};`);
    const canGo = this.#tables.filter(({ isPublished }) => isPublished).length > 2;
    return dice.weighted([
      [2, () => alter(`RENAME TO ${(table.name = this.#fresh('table'))}`)],
      [1, () => alter(`SET SCHEMA ${(table.schema = table.schema === 'app' ? 'public' : 'app')}`)],
      [canGo ? 1 : 0, () => (this.#tables.splice(this.#tables.indexOf(table), 1), `DROP TABLE ${name};`)],
      [
        table.isPartitioned ? 4 : 0,
        () =>
          `CREATE TABLE ${this.#fresh('part')} PARTITION OF ${name} FOR VALUES FROM (${-this.#names}) TO (${1 - this.#names});`,
      ],
      [
        this.publishesAll || table.isPartitioned ? 0 : 2,
        () =>
          `ALTER PUBLICATION feed DROP TABLE ${name}; ALTER PUBLICATION feed ADD TABLE ${name}${dice.maybe(0.7, ` WHERE (id % ${dice.pick([2, 3])} = 1)`)};`,
      ],
    ]);
  }

  #newTable(): string {
    const name = this.#fresh('table');
    this.#tables.push({
      schema: 'public',
      name,
      key: `${name}_pkey`,
      columns: [{ name: 'a', type: 'mood' }],
      isPublished: true,
    });
    const seed = this.dice.maybe(0.6, ` INSERT INTO ${name} VALUES (1, 'calm');`);
    return `CREATE TABLE ${name} (id int PRIMARY KEY, a mood);${seed}${this.publishesAll ? '' : ` ALTER PUBLICATION feed ADD TABLE ${name};`}`;
  }
}

/** One to three new migrations on a stream of several tables. */
export function generatedScenario(seed: string): Scenario {
  const dice = new Dice(seed);
  const publishesAll = dice.chance(0.4);
  const members = publishesAll ? 'ALL TABLES' : 'TABLE one, two, parts';
  const migrations = new Migrations(dice, publishesAll);
  const relayed = {
    subscriber: `${subscribe()} CREATE PUBLICATION relay FOR ALL TABLES;`,
    reports: subscribe('reports', 'subscriber', 'relay'),
  };
  const viaRoot = dice.chance(0.5);
  return {
    schema: SCHEMA,
    publisher: `${ROWS} CREATE PUBLICATION feed FOR ${members} WITH (publish_via_partition_root = ${viaRoot});`,
    subscribers: publishesAll && !viaRoot && dice.chance(0.5) ? relayed : undefined,
    change: Array.from({ length: dice.pick([1, 1, 2, 3]) }, () => migrations.file()),
  };
}
