import * as v from 'valibot';
import { didYouMean } from '../base/spelling';
import { OLDEST_VERSION } from '../postgres/versions';
import { RULE_INFO } from '../rules';

const VERSION_FAULT = `must be a major version of PostgreSQL, ${OLDEST_VERSION} or later.`;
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
  rules: v.optional(v.record(RuleId, Level, 'must map rule ids to severities.')),
  assumePublished: v.optional(v.array(v.string(PATTERNS_FAULT), PATTERNS_FAULT)),
  codeLens: v.optional(v.boolean('must be true or false.')),
});

export type EditorSettings = v.InferOutput<typeof EditorSettings>;

/** Later layers win. A bad value costs only its own setting, and comes back as a fault to show. */
export function readSettings(...layers: unknown[]): { settings: EditorSettings; faults: string[] } {
  const settings: EditorSettings = {};
  const faults: string[] = [];
  for (const [name, value] of new Map(layers.flatMap(entriesOf))) {
    const { success, output, issues } = v.safeParse(EditorSettings, { [name]: value ?? undefined });
    if (success) Object.assign(settings, output);
    else faults.push(`The setting replint.${name} is ignored: ${v.getDotPath(issues[0])} ${issues[0].message}`);
  }
  return { settings, faults };
}

/** Editors differ on whether the settings come under the name of their section. */
function entriesOf(layer: unknown): [string, unknown][] {
  if (typeof layer !== 'object' || layer === null) return [];
  return 'replint' in layer ? entriesOf(layer.replint) : Object.entries(layer);
}
