/** An option of a WITH list. */
export interface OptionSpec {
  readonly name: string;
  /** The first version that takes it; 10 stands for every version that Replint knows. */
  readonly since: number;
  /** `actions` is a comma list of `values`; `choice` is one of them; `boolean` also takes any of `values`. */
  readonly type: 'boolean' | 'choice' | 'actions' | 'slot' | 'lsn';
  /** The words that the option takes, each with the first version that does. */
  readonly values?: Readonly<Record<string, number>>;
  readonly defaultOn: (version: number) => string;
  /** The first version whose ALTER ... SET takes it. */
  readonly alterableSince?: number;
}

export const ACTIONS: readonly Action[] = ['insert', 'update', 'delete', 'truncate'];

const anyVersion = (...values: string[]): Record<string, number> =>
  Object.fromEntries(values.map((value) => [value, 10]));

function flag(name: string, since: number, byDefault: boolean, alterableSince?: number): OptionSpec {
  return { name, since, type: 'boolean', defaultOn: () => String(byDefault), alterableSince };
}

export const PUBLICATION_OPTIONS: readonly OptionSpec[] = [
  {
    name: 'publish',
    since: 10,
    type: 'actions',
    values: anyVersion(...ACTIONS),
    defaultOn: () => ACTIONS.join(', '),
    alterableSince: 10,
  },
  flag('publish_via_partition_root', 13, false, 13),
  {
    name: 'publish_generated_columns',
    since: 18,
    type: 'choice',
    values: anyVersion('none', 'stored'),
    defaultOn: () => 'none',
    alterableSince: 18,
  },
];

const COPY_DATA = flag('copy_data', 10, true);

export const SUBSCRIPTION_OPTIONS: readonly OptionSpec[] = [
  flag('connect', 10, true),
  flag('create_slot', 10, true),
  flag('enabled', 10, true),
  COPY_DATA,
  { name: 'slot_name', since: 10, type: 'slot', defaultOn: () => "the subscription's name", alterableSince: 10 },
  {
    name: 'synchronous_commit',
    since: 10,
    type: 'choice',
    values: anyVersion('off', 'local', 'remote_write', 'remote_apply', 'on', 'true', 'false', 'yes', 'no', '1', '0'),
    defaultOn: () => 'off',
    alterableSince: 10,
  },
  flag('binary', 14, false, 14),
  {
    ...flag('streaming', 14, false, 14),
    values: { parallel: 16 },
    defaultOn: (version) => (version >= 18 ? 'parallel' : 'false'),
  },
  flag('two_phase', 15, false, 18),
  flag('disable_on_error', 15, false, 15),
  {
    name: 'origin',
    since: 16,
    type: 'choice',
    values: anyVersion('any', 'none'),
    defaultOn: () => 'any',
    alterableSince: 16,
  },
  flag('password_required', 16, true, 16),
  flag('run_as_owner', 16, false, 16),
  flag('failover', 17, false, 17),
];

const REFRESH_OPTIONS = [flag('refresh', 10, true), COPY_DATA];

/** The options of a subscription command, by its verb. `since` is the first version in which that command takes it. */
export const SUBSCRIPTION_COMMAND_OPTIONS = {
  create: SUBSCRIPTION_OPTIONS,
  options: SUBSCRIPTION_OPTIONS.flatMap((spec) =>
    spec.alterableSince ? [{ ...spec, since: spec.alterableSince }] : [],
  ),
  set: REFRESH_OPTIONS,
  add: REFRESH_OPTIONS,
  drop: REFRESH_OPTIONS,
  refresh: [COPY_DATA],
  skip: [{ name: 'lsn', since: 15, type: 'lsn', defaultOn: () => 'none' }],
  connection: [],
  enable: [],
  disable: [],
} satisfies Record<string, readonly OptionSpec[]>;

export type Action = 'insert' | 'update' | 'delete' | 'truncate';
