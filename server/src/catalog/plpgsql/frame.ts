import type { Statement } from '../../sql/command';
import type { BlockVariables } from './values';

/** What surrounds a statement as it runs. */
export interface Frame {
  /** The file's own statement. */
  readonly outermost: Statement;
  /** The text of the running DO block or routine. */
  readonly body: string;
  readonly variables: BlockVariables;
  /** The conditions that enclosing EXCEPTION clauses catch. */
  readonly catches: readonly string[];
  /** It may not run at all, so whether its objects exist is no ground for a refusal. */
  readonly isUncertain: boolean;
  /** The text of each enclosing condition that the files do not decide. */
  readonly guards: readonly string[];
  /** Enclosing DO blocks and calls. */
  readonly depth: number;
  /** How many more steps the outermost statement may take. */
  readonly budget: { steps: number };
}

const READS_CATALOG =
  /\b(?:pg_(?:publication|subscription|class|tables|namespace|constraint|index|attribute|inherits)\w*|information_schema|to_regclass)\b/i;
const READS_ENVIRONMENT = /\b(?:pg_(?:roles|user|authid|database|settings)|current_(?:setting|database|user))\b/i;

/**
 * Whether a guard may keep a statement from changing objects that are there. One that looks them up in the catalogs, as
 * `IF EXISTS (SELECT FROM pg_publication WHERE pubname = 'feed')` does, only spares it an error.
 */
export function mayBeSkipped({ guards }: Frame, names: readonly string[] = []): boolean {
  const mentions = (guard: string): boolean =>
    names.length === 0 || names.some((name) => guard.toLowerCase().includes(name.toLowerCase()));
  return guards.some((guard) => !READS_CATALOG.test(guard) || READS_ENVIRONMENT.test(guard) || !mentions(guard));
}
