import { toJsonSchema } from '@valibot/to-json-schema';
import { configSchema } from '../server/src/project/config/schema';
import { RULE_INFO } from '../server/src/rules';

export const SCHEMA_PATH = 'schemas/replint.schema.json';

/** The JSON schema for replint.json, made from the one that validates it. */
export function configSchemaText(): string {
  // Without the two flags, editors built on VS Code's JSON service underline comments and trailing commas.
  const head = { title: 'Replint configuration', allowComments: true, allowTrailingCommas: true };
  return `${JSON.stringify({ ...head, ...toJsonSchema(configSchema([...RULE_INFO.keys()])) }, null, 2)}\n`;
}
