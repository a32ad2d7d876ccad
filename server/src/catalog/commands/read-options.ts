import type { TextFix } from '../../base/edits';
import { SharedResults } from '../../base/memo';
import { joinSpans, type Span } from '../../base/source';
import { nearest } from '../../base/spelling';
import { MAX_NAME_BYTES } from '../../postgres/names';
import { type Action, ACTIONS, type OptionSpec, SUBSCRIPTION_OPTIONS } from '../../postgres/options';
import { NEWEST_VERSION } from '../../postgres/versions';
import type { Option, OptionValue } from '../../sql/command';
import { hasPlaceholder } from '../../sql/placeholders';
import { type RefusalDetails, Refused } from '../model/notes';
import type { Setting } from '../model/objects';
import type { Scope } from './scope';

/** The value of an option that a placeholder or a later version's word sets. */
export const UNKNOWN_VALUE = 'unknown';

export type Given = Record<string, Setting<string> | undefined>;

const validLists = new SharedResults<string>((list) => list.split(',').every(isAction));

/** Checks a WITH list as the server does. Values come in lower case, and Booleans as `true` and `false`. */
export function readOptions(
  scope: Scope,
  options: readonly Option[],
  specs: readonly OptionSpec[],
  owner: 'publication' | 'subscription',
): Given {
  const { version } = scope.catalog;
  const given: Given = {};
  for (const option of options) {
    const { name, span } = option.name;
    const spec = specs.find((known) => known.name === name);
    if (!spec && (version > NEWEST_VERSION || hasPlaceholder(name))) continue;
    if (!spec || spec.since > version) {
      const error = `unrecognized ${owner} parameter: "${name}"`;
      if (spec) throw tooNew(span, error, name, spec.since, scope);
      const known = specs.filter(({ since }) => since <= version);
      refuse(span, error, adviseOnName(option, options, known));
    }
    const earlier = given[spec.name]?.source?.option;
    if (earlier) {
      const related = [{ span: earlier.span, message: 'It is first given here.' }];
      const before = options[options.indexOf(option) - 1] ?? earlier;
      const removal = { span: { ...option.span, start: before.span.end }, text: '' };
      const fixes: TextFix[] = [
        {
          title: `Remove the second ${name}`,
          safety: earlier.value?.text === option.value?.text ? 'safe' : 'unsafe',
          edits: [removal],
        },
      ];
      refuse(option.span, 'conflicting or redundant options', { related, advice: `Give ${name} once.`, fixes });
    }
    const value = option.value?.type === 'placeholder' ? UNKNOWN_VALUE : readValue(option, spec, scope);
    const source = { option, site: scope.site(option.span) };
    given[spec.name] = { value, source };
  }
  return given;
}

export function tooNew(span: Span, error: string, feature: string, since: number, { catalog }: Scope): Refused {
  return new Refused('version', 'syntax_error', span, error, {
    advice: `${feature} needs PostgreSQL ${since}, and node ${catalog.node} is reviewed as ${catalog.version}.`,
  });
}

function refuse(span: Span, error: string, details: RefusalDetails): never {
  throw new Refused('option', 'syntax_error', span, error, details);
}

function replacement(span: Span, text: string, isSafe: boolean): RefusalDetails {
  return {
    advice: `Did you mean ${text}?`,
    fixes: [{ title: `Change to ${text}`, safety: isSafe ? 'safe' : 'unsafe', edits: [{ span, text }] }],
  };
}

function adviseOnName(option: Option, options: readonly Option[], specs: readonly OptionSpec[]): RefusalDetails {
  const { name, span } = option.name;
  const strays = options.filter((other) => !other.value && isAction(other.name.name));
  const publish = options[options.indexOf(option) - 1];
  if (strays.includes(option) && publish?.name.name === 'publish' && publish.value) {
    const run = strays.filter((stray, at) => options.indexOf(stray) === options.indexOf(option) + at);
    const list = [publish.value.text, ...run.map((stray) => stray.name.name)].join(', ');
    return replacement(joinSpans(publish.value.span, run.at(-1)?.span ?? span), `'${list}'`, true);
  }
  const names = specs.map((spec) => spec.name);
  const isMisplaced = SUBSCRIPTION_OPTIONS.some((spec) => spec.name === name);
  const guess = isMisplaced ? undefined : nearest(name, names);
  return guess ? replacement(span, guess, false) : { advice: `This command takes ${names.join(', ')}.` };
}

function readValue({ name: { name }, value, span }: Option, spec: OptionSpec, scope: Scope): string {
  if (spec.type === 'boolean') return value ? readBoolean(name, value, spec, scope) : 'true';
  if (!value) {
    const error =
      name === 'publish_generated_columns'
        ? `invalid value for publication parameter "${name}": ""`
        : `${name} requires a parameter`;
    refuse(span, error, { advice: `Give ${name} a value.` });
  }
  if (spec.type === 'actions') return validLists.get(value.text, () => readActions(value, scope).join(','));
  if (spec.type === 'slot') return readSlotName(value);
  const text = value.text.toLowerCase();
  if (spec.type === 'lsn') {
    if (value.text === 'none' || /^(?!0+\/0+$)[\da-f]{1,8}\/[\da-f]{1,8}$/.test(text)) return text;
    const error = /^0+\/0+$/.test(text)
      ? `invalid WAL location (LSN): ${value.text}`
      : `invalid input syntax for type pg_lsn: "${value.text}"`;
    refuse(value.span, error, {
      advice: "Give the finish LSN from the subscriber's log, such as '0/14C0378', or NONE.",
    });
  }
  const choices = Object.keys(spec.values ?? {});
  if (choices.includes(text)) return text;
  if (scope.catalog.version > NEWEST_VERSION) return UNKNOWN_VALUE;
  const errors: Record<string, string> = {
    origin: `unrecognized origin value: "${value.text}"`,
    synchronous_commit: `invalid value for parameter "${name}": "${value.text}"`,
  };
  const guess = nearest(text, choices);
  const details = guess
    ? replacement(value.span, guess, false)
    : { advice: `${name} takes ${choices.slice(0, 5).join(', ')}.` };
  refuse(value.span, errors[name] ?? `invalid value for publication parameter "${name}": "${value.text}"`, details);
}

/** As in defGetBoolean, which takes far fewer spellings than a Boolean column does. */
function readBoolean(
  name: string,
  { type, text: written, span }: OptionValue,
  { values = {} }: OptionSpec,
  scope: Scope,
): string {
  const { version } = scope.catalog;
  const text = written.toLowerCase();
  const yes = type === 'integer' ? ['1'] : ['true', 'on'];
  const no = type === 'integer' ? ['0'] : ['false', 'off'];
  if (yes.includes(text) || no.includes(text)) return String(yes.includes(text));
  const since = Object.hasOwn(values, text) ? values[text] : undefined;
  if (since !== undefined && since <= version) return text;
  if (since !== undefined) throw tooNew(span, `${name} requires a Boolean value`, `${name} = ${text}`, since, scope);
  const others = Object.keys(values).filter((other) => (values[other] ?? 0) <= version);
  const meant = /^(?:y|yes|t|1)$/.test(text) ? 'true' : /^(?:n|no|f|0)$/.test(text) ? 'false' : undefined;
  const guess = meant ?? nearest(text, ['true', 'false', ...others]);
  const error = `${name} requires a Boolean value${others.map((other) => ` or "${other}"`).join('')}`;
  refuse(
    span,
    error,
    guess
      ? replacement(span, guess, meant !== undefined)
      : { advice: `${name} takes ${['true', 'false', 'on', 'off', ...others].join(', ')}.` },
  );
}

function isAction(word: string): word is Action {
  return (ACTIONS as readonly string[]).includes(word);
}

function actionIn(word: string): string {
  return isAction(word) ? word : (/^"(.*)"$/.exec(word)?.[1] ?? word.toLowerCase());
}

function readActions({ text, span }: OptionValue, { catalog }: Scope): string[] {
  if (text.trim() === '') return [];
  const words = text.split(',').map((part) => actionIn(part.trim()));
  if (words.every(isAction)) return words;
  const meant = text.match(/\w+/g)?.map((word) => nearest(word, ACTIONS)) ?? [];
  const details =
    meant.length > 0 && !meant.includes(undefined) ? replacement(span, `'${meant.join(', ')}'`, false) : undefined;
  const advice = `publish takes a comma-separated list of ${ACTIONS.join(', ')}.`;
  if (words.some((word) => word === '' || /\s/.test(word))) {
    refuse(
      span,
      catalog.version === 14
        ? 'invalid list syntax for "publish" option'
        : 'invalid list syntax in parameter "publish"',
      details ?? { advice },
    );
  }
  const stray = words.find((word) => !isAction(word));
  if (stray === undefined || catalog.version > NEWEST_VERSION) return words;
  refuse(
    span,
    catalog.version === 14
      ? `unrecognized "publish" value: "${stray}"`
      : `unrecognized value for publication option "publish": "${stray}"`,
    details ?? { advice },
  );
}

/** Why the server would not take this as a slot's name, if it would not. */
export function slotNameProblem(name: string): string | undefined {
  if (hasPlaceholder(name)) return undefined;
  const subject = `replication slot name "${name}"`;
  if (name === '') return `${subject} is too short`;
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `${subject} is too long`;
  return /[^a-z0-9_]/.test(name) ? `${subject} contains invalid character` : undefined;
}

export function asSlotName(name: string): string {
  return (
    name
      .toLowerCase()
      .replace(/[^a-z0-9_]/g, '_')
      .slice(0, MAX_NAME_BYTES) || 'slot'
  );
}

function readSlotName({ text, span }: OptionValue): string {
  const problem = slotNameProblem(text);
  if (!problem) return text;
  const { fixes } = replacement(span, `'${asSlotName(text)}'`, false);
  refuse(span, problem, {
    advice: `A slot's name is 1 to ${MAX_NAME_BYTES} lower-case letters, digits and underscores.`,
    fixes,
  });
}
