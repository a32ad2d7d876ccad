import { type Names, PUBLICATIONS, SUBSCRIPTIONS, VIEWS } from './names';

function members(names: Names, decorated: number): string {
  const { dice } = names;
  // 14 stops at the first newer form, so there they would hide everything else.
  const rate = names.world.version < 15 ? 0.1 : 1;
  const table = () => {
    if (dice.chance(0.03)) return dice.pick(VIEWS);
    const target = names.table();
    const column = () => names.column(target);
    const filter = dice.pick([`${column()} > 0`, `${column()} = ${column()}`, `${column()} IS NOT NULL`]);
    const list = dice.maybe(decorated * rate, ` (${dice.list(3, column)})`);
    return `${dice.maybe(0.15, 'ONLY ')}${target.sql}${list}${dice.maybe(decorated * rate, ` WHERE (${filter})`)}`;
  };
  const schemas = () =>
    `TABLES IN SCHEMA ${dice.list(2, () => (dice.chance(0.15) ? 'CURRENT_SCHEMA' : names.schema()))}`;
  const group = () => (dice.chance(0.2 * rate) ? schemas() : `TABLE ${dice.list(3, table)}`);
  return dice.chance(0.15 * rate) ? `${group()}, ${group()}` : group();
}

function publicationOptions({ dice }: Names): string {
  const actions = ["'insert'", "'insert, update'", "'DELETE , truncate'", "''", 'update', "'update,delete'"];
  const option = () =>
    dice.weighted([
      [4, () => `publish = ${dice.pick(actions)}`],
      [6, () => `publish_via_partition_root${dice.pick(['', ' = true', ' = on', ' = 1', ' = false', " = 'OFF'"])}`],
      [1, () => `publish_generated_columns${dice.pick([' = stored', " = 'Stored'", ' = none', ' = true', ''])}`],
      [
        0.7,
        () =>
          dice.pick([
            "publish = 'upsert'",
            "publish = 'insert,'",
            'publish',
            'publish_via_partition_root = yes',
            'copy_data',
          ]),
      ],
    ]);
  return `(${dice.list(2, option)})`;
}

export function publicationStatement(names: Names): string {
  const { dice, world } = names;
  const alter = `ALTER PUBLICATION ${names.publication()}`;
  const reach = () => (dice.chance(0.15) ? ' FOR ALL TABLES' : dice.maybe(0.8, ` FOR ${members(names, 0.2)}`));
  const create = () =>
    `CREATE PUBLICATION ${dice.pick(PUBLICATIONS)}${reach()}${dice.maybe(0.5, ` WITH ${publicationOptions(names)}`)}`;
  return dice.weighted([
    [world.publications.length === 0 ? 40 : 3, create],
    [7, () => `${alter} ADD ${members(names, 0.25)}`],
    [2, () => `${alter} SET ${members(names, 0.25)}`],
    [2, () => `${alter} DROP ${members(names, 0.04)}`],
    [2, () => `${alter} SET ${publicationOptions(names)}`],
    [0.6, () => `${alter} RENAME TO ${dice.pick(PUBLICATIONS)}`],
    [0.6, () => `DROP PUBLICATION ${dice.maybe(0.4, 'IF EXISTS ')}${dice.list(2, names.publication)}`],
  ]);
}

const FLAGS = ['binary', 'two_phase', 'failover', 'disable_on_error', 'run_as_owner', 'password_required', 'streaming'];

function subscriptionOption({ dice }: Names, flags: readonly string[]): string {
  return dice.weighted([
    [6, () => `${dice.pick(flags)}${dice.pick(['', ' = true', ' = false', ' = false', ' = 0', " = 'on'"])}`],
    [2, () => `slot_name = ${dice.pick(['NONE', 'NONE', "'none'", 'feed', 'feed', "'Feed'", "''"])}`],
    [0.7, () => `origin = ${dice.pick(['none', 'ANY', 'local'])}`],
    [0.7, () => `synchronous_commit = ${dice.pick(['local', "'Remote_Apply'", 'maybe'])}`],
    [0.7, () => dice.pick(['streaming = parallel', 'streaming = yes', 'binary = yes', 'origin', 'refresh = false'])],
  ]);
}

/** `conninfo` leads to no database, so a command that passes all its own checks fails there. */
export function subscriptionStatement(names: Names, conninfo: string): string {
  const { dice, world } = names;
  const alter = `ALTER SUBSCRIPTION ${names.subscription()}`;
  const publications = dice.list(2, () => dice.pick(PUBLICATIONS));
  const connection = `CONNECTION '${conninfo}${dice.maybe(0.08, dice.pick([' hots=x', ' sslmode', " user=''x"]))}'`;
  const options = (flags: string[]) => dice.list(2, () => subscriptionOption(names, flags));
  const offline = dice.pick(['connect = false', 'connect = false', 'connect = false', 'create_slot = false']);
  const settings = dice.pick([
    offline,
    `${offline}, ${options(FLAGS)}`,
    `${offline}, ${options(['enabled', 'create_slot', 'copy_data'])}`,
    options(FLAGS),
  ]);
  const refresh = dice.maybe(
    0.7,
    ` WITH (${dice.pick(['refresh = false', 'refresh = false', 'copy_data = false', 'binary'])})`,
  );
  return dice.weighted([
    [
      world.subscriptions.length === 0 ? 40 : 2,
      () =>
        `CREATE SUBSCRIPTION ${dice.pick(SUBSCRIPTIONS)} ${connection} PUBLICATION ${publications} WITH (${settings})`,
    ],
    [4, () => `${alter} ${dice.pick(['SET', 'ADD', 'DROP'])} PUBLICATION ${publications}${refresh}`],
    [4, () => `${alter} SET (${options(FLAGS)})`],
    [3, () => `${alter} ${dice.pick(['ENABLE', 'ENABLE', 'DISABLE'])}`],
    [1, () => `${alter} REFRESH PUBLICATION`],
    [0.5, () => `${alter} ${connection}`],
    [0.5, () => `${alter} SKIP (lsn = ${dice.pick(["'1/A0'", "'0/0'", 'NONE', "'x'"])})`],
    [0.5, () => `${alter} RENAME TO ${dice.pick(SUBSCRIPTIONS)}`],
    [1.5, () => `DROP SUBSCRIPTION ${dice.maybe(0.3, 'IF EXISTS ')}${names.subscription()}`],
  ]);
}
