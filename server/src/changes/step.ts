/** One thing that a person does on one node. Whatever Replint asks a person to do on servers is a list of these. */
export interface Step {
  /** A `wait` blocks until its condition holds. At `pause` and `resume` the application stops and starts writing. */
  readonly action: 'run' | 'wait' | 'pause' | 'resume';
  readonly node: string;
  /** Complete SQL that runs as it stands through psql. `pause` and `resume` have none. */
  readonly sql?: string;
  /** The migration that the SQL comes from, if any. */
  readonly file?: string;
  /** The reason, in plain sentences. That of a `pause` or `resume` names the tables. */
  readonly why: string;
}

export function runStep(node: string, sql: string, why: string): Step {
  return { action: 'run', node, sql, why };
}

export function waitStep(node: string, sql: string, why: string): Step {
  return { action: 'wait', node, sql, why };
}

const LOSES_DATA = { destroys: 'Destroys data:', skips: 'Skips data:' };

/** A step that destroys or skips data, whose reason says so first. `why` goes on from a colon. */
export function lossyStep(loss: keyof typeof LOSES_DATA, node: string, sql: string, why: string): Step {
  return runStep(node, sql, `${LOSES_DATA[loss]} ${why}`);
}

export function isLossy({ why }: Pick<Step, 'why'>): boolean {
  return Object.values(LOSES_DATA).some((warning) => why.startsWith(warning));
}
