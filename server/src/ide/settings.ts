import * as v from 'valibot';
import { didYouMean } from '../base/spelling';
import { OLDEST_VERSION } from '../postgres/versions';
import { RULE_INFO } from '../rules';

const VERSION_FAULT = `must be a major version of PostgreSQL, ${OLDEST_VERSION} or later.`;
const RULES_FAULT = 'must map rule ids to severities.';
const PATTERNS_FAULT = 'must be a list of patterns such as "public.*".';

const RuleId = v.pipe(
  v.string(),
  v.check(
    (id) => RULE_INFO.has(id),
    ({ input }) => `is not a rule.${didYouMean(input, [...RULE_INFO.keys()])}`,
  ),
);
const Level = v.picklist(['error', 'warning', 'info', 'off'], 'must be "error", "warning", "info" or "off".');

const EditorSettings = v.object({
  pgVersion: v.optional(
    v.pipe(v.number(VERSION_FAULT), v.integer(VERSION_FAULT), v.minValue(OLDEST_VERSION, VERSION_FAULT)),
  ),
  rules: v.optional(
    v.pipe(
      v.custom((input) => !Array.isArray(input), RULES_FAULT),
      v.record(RuleId, Level, RULES_FAULT),
    ),
  ),
  assumePublished: v.optional(v.array(v.string(PATTERNS_FAULT), PATTERNS_FAULT)),
  codeLens: v.optional(v.boolean('must be true or false.')),
});

export type EditorSettings = v.InferOutput<typeof EditorSettings>;

/** Later layers win. A bad value costs only itself, and comes back as a fault to show. */
export function readSettings(...layers: unknown[]): { settings: EditorSettings; faults: string[] } {
  const settings: EditorSettings = {};
  const faults: string[] = [];
  for (const [name, value] of new Map(layers.flatMap(entriesOf))) {
    const { issues = [] } = v.safeParse(EditorSettings, { [name]: value ?? undefined });
    const badEntries = new Set(issues.map(({ path }) => path?.[1]?.key));
    const isWhollyBad = badEntries.has(undefined);
    const what = isWhollyBad ? 'The setting' : 'An entry of the setting';
    for (const issue of issues)
      faults.push(`${what} replint.${name} is ignored: ${v.getDotPath(issue)} ${issue.message}`);
    if (!isWhollyBad) Object.assign(settings, v.parse(EditorSettings, { [name]: without(badEntries, value) }));
  }
  return { settings, faults };
}

/** A list or a map less the entries that have these keys. */
function without(keys: ReadonlySet<unknown>, value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((_, index) => !keys.has(index));
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  return Object.fromEntries(Object.entries(value).filter(([key]) => !keys.has(key)));
}

/** Editors differ on whether the settings come under the name of their section. */
function entriesOf(layer: unknown): [string, unknown][] {
  if (typeof layer !== 'object' || layer === null) return [];
  return 'replint' in layer ? entriesOf(layer.replint) : Object.entries(layer);
}
