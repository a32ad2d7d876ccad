import { variablesOf } from '../../server/src/changes/psql-script';
import type { Step } from '../../server/src/changes/step';
import { type Followed, type FollowOptions, type Nodes, Walk } from './follow/walk';

export { neverFollowed } from './follow/coverage';
export { printedSql, stepsIn } from './follow/pages';
export type { Database } from './follow/streams';
export type { Followed, FollowOptions, Nodes };

/**
 * Follows steps to the letter while an application writes. Each runs in a psql of its own, as if it had been copied.
 * This throws unless every step succeeds, every subscription then runs, and each subscriber has its publisher's rows.
 */
export function follow(nodes: Nodes, steps: readonly Step[], options: FollowOptions = {}): Promise<Followed> {
  return Walk.take(nodes, options, async (walk) => {
    for (const step of steps) {
      await walk.approach(step);
      if (step.sql !== undefined) await walk.runPsql(step.node, step.sql, { ON_ERROR_STOP: 'on' });
    }
  });
}

const STEP_COMMENT = /^-- Step \d+ of \d+: (run|wait|pause|resume) on (.*)$/gm;
const PROMPT = /\[before step \d+\]|Press Enter once that is done\. /g;

/**
 * The same for a whole `--format psql` script, in one psql that is started as the script's first line says. A prompt is
 * added above each step, so that the application writes between any two.
 */
export function followScript(nodes: Nodes, script: string, options: FollowOptions = {}): Promise<Followed> {
  const comments = [...script.matchAll(STEP_COMMENT)];
  if (comments.length === 0) throw new Error(`The script has no step:\n${script}`);
  const names = Object.keys(nodes);
  const steps = comments.map(({ 1: action, 2: rest, index }, at): Step => {
    const node = names.find((name) => rest!.startsWith(`${name}. `) || rest!.startsWith(`${name} (`)) ?? rest!;
    const sql = script.slice(index, comments[at + 1]?.index).replace(STEP_COMMENT, '');
    return { action: action as Step['action'], node, sql, why: rest! };
  });
  let count = 0;
  const prompting = script.replace(
    STEP_COMMENT,
    (line) => `\\prompt '[before step ${count++}]' replint_answer\n${line}`,
  );
  const urls = [...variablesOf(names)].map(([node, variable]) => [
    variable,
    nodes[node]!.cluster.url(nodes[node]!.database),
  ]);

  return Walk.take(nodes, options, (walk) =>
    walk.runPsql(names[0]!, prompting, Object.fromEntries(urls), {
      pattern: PROMPT,
      async answer(prompt) {
        const step = steps[Number(/\d+/.exec(prompt)?.[0])];
        if (step) await walk.approach(step);
      },
    }),
  );
}
