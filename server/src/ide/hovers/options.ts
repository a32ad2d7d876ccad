import { listOf } from '../../base/wording';
import { ACTIONS, type OptionSpec } from '../../postgres/options';
import { findOption, type OptionList, REQUIRED } from '../option-lists';
import { type Card, code, needsVersion } from './markdown';
import { type OptionTexts, PGOUTPUT_TEXTS, PUBLICATION_TEXTS, SUBSCRIPTION_TEXTS } from './option-texts';

/** `value` is the one written, if any. */
export function optionCard(
  list: OptionList,
  name: string,
  value: string | undefined,
  version: number,
): Card | undefined {
  const here = findOption(list, name);
  // ALTER takes only some of CREATE's options, and takes one of them later than CREATE does.
  const spec = list === 'options' ? findOption('create', name) : here;
  const text = spec && textsOf(list)[name]?.(version);
  if (!text) return undefined;
  const blocks = [
    `**${code(name)}** · ${describeDefault(spec, version)} · since PostgreSQL ${spec.since}`,
    here ? describeVersion(spec, here, value, version) : '**ALTER … SET does not take this option.**',
    text.effect,
    spec.type === 'actions' && value !== undefined && describeActions(value),
    `**Watch out:** ${text.trap}`,
    list === 'options' &&
      ['two_phase', 'failover'].includes(name) &&
      'It can be changed only while the subscription is disabled.',
  ];
  return { blocks, manual: manualOf(list, spec, version), guides: text.guide ? [text.guide] : [] };
}

function textsOf(list: OptionList): OptionTexts {
  if (list === 'pgoutput') return PGOUTPUT_TEXTS;
  return list === 'publication' ? PUBLICATION_TEXTS : SUBSCRIPTION_TEXTS;
}

/** The option itself, a change of it by ALTER, and its value may each have a first version of their own. */
function describeVersion(
  created: OptionSpec,
  here: OptionSpec,
  value: string | undefined,
  version: number,
): string | false {
  const newerValue = Object.entries(created.values ?? {}).find(
    ([known, since]) => known === value?.toLowerCase() && since > here.since,
  );
  if (newerValue) return needsVersion(newerValue[1], version, `the value ${code(newerValue[0])}`);
  return needsVersion(here.since, version, here.since > created.since ? 'ALTER … SET' : undefined);
}

function describeDefault(spec: OptionSpec, version: number): string {
  const value = spec.defaultOn(version);
  if (value === REQUIRED) return value;
  return `default: ${spec.type === 'slot' ? value : code(value)}`;
}

function describeActions(value: string): string | false {
  const given = value.toLowerCase().split(/\W+/);
  const unsent = ACTIONS.filter((action) => !given.includes(action)).map((action) => action.toUpperCase());
  return unsent.length > 0 && `Here ${listOf(unsent)} ${unsent.length > 1 ? 'are' : 'is'} not sent.`;
}

function manualOf(list: OptionList, { name, since }: OptionSpec, version: number): string {
  if (list === 'pgoutput') return 'protocol-logical-replication';
  if (list !== 'publication' && list !== 'create' && list !== 'options') return 'sql-altersubscription';
  const page = list === 'publication' ? 'sql-createpublication' : 'sql-createsubscription';
  // Older manuals have no anchor for each option, or name it differently.
  const hasAnchor = version >= Math.max(17, since);
  return hasAnchor ? `${page}#${`${page}-params-with-${name.replaceAll('_', '-')}`.toUpperCase()}` : page;
}
