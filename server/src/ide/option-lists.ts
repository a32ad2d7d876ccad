import { type OptionSpec, PUBLICATION_OPTIONS, SUBSCRIPTION_COMMAND_OPTIONS } from '../postgres/options';

const off = (name: string, since: number): OptionSpec => ({ name, since, type: 'boolean', defaultOn: () => 'false' });

/** The default of an option that must be given. */
export const REQUIRED = 'required';

const PGOUTPUT_OPTIONS: readonly OptionSpec[] = [
  {
    name: 'proto_version',
    since: 10,
    type: 'choice',
    values: { 1: 10, 2: 14, 3: 15, 4: 16 },
    defaultOn: () => REQUIRED,
  },
  { name: 'publication_names', since: 10, type: 'choice', defaultOn: () => REQUIRED },
  off('binary', 14),
  off('messages', 14),
  { ...off('streaming', 14), values: { parallel: 16 } },
  off('two_phase', 15),
  { name: 'origin', since: 16, type: 'choice', values: { any: 16, none: 16 }, defaultOn: () => 'any' },
];

/** What each list of options takes: a publication's, a subscription command's by its verb, or a slot function's. */
export const OPTION_LISTS = {
  ...SUBSCRIPTION_COMMAND_OPTIONS,
  publication: PUBLICATION_OPTIONS,
  pgoutput: PGOUTPUT_OPTIONS,
} satisfies Record<string, readonly OptionSpec[]>;

export type OptionList = keyof typeof OPTION_LISTS;

export function findOption(list: OptionList, name: string): OptionSpec | undefined {
  const specs: readonly OptionSpec[] = OPTION_LISTS[list];
  return specs.find((spec) => spec.name === name);
}
