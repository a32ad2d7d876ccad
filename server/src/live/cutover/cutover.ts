import { plural } from '../../base/wording';
import type { Step } from '../../changes/step';
import { fixSteps } from '../../review/fix-steps';
import { CUTOVER_CHECKS } from '../../rules';
import type { CutoverEvidence, Writes } from '../../rules/server/cutover/evidence';
import { splitSecrets, type Targets } from '../connection/target';
import { type Pair, type PairOptions, requireBoth, withPair } from '../pair';
import type { LiveReport } from '../report';
import { compareLargeObjects, compareTables, findUnfilledViews, readExtensionTables } from './data';
import { findLacking } from './inventory';
import { Reading } from './reading';
import { readSequences } from './sequences';
import { planRetreat, switchSteps } from './switch';
import { awaitStreams, watchWrites } from './writes';

export interface CutoverOptions extends PairOptions {
  /** How the publisher reaches the subscriber, for the stream back. By default, as Replint does. */
  readonly backConnection?: string;
}

export interface Cutover extends LiveReport {
  /** The gate is open: everything could be checked, and no finding is an error. */
  readonly isReady: boolean;
  readonly checked: readonly Check[];
  /** What the gate never looks at, in a sentence. */
  readonly outOfScope: string;
  readonly writes: Writes;
  /** The switch itself. It is for when the gate is open. */
  readonly switchSteps: readonly Step[];
  /** What to do now: the switch, or while the gate is shut the best fix of each finding. */
  readonly nextSteps: readonly Step[];
}

export interface Check {
  readonly rule: string;
  readonly what: string;
  /** Null where something could not be read. */
  readonly passed: boolean | null;
}

/** Says whether the subscriber can take over. Throws if the two sides are not a pair. */
export async function checkCutover(targets: Targets, options: CutoverOptions = {}): Promise<Cutover> {
  const connection = options.backConnection === undefined ? undefined : splitSecrets(options.backConnection).text;
  return withPair(targets, options, (pair) => check(pair, options, connection));
}

async function check(
  pair: Pair,
  { signal, onProgress }: PairOptions,
  connection: string | undefined,
): Promise<Cutover> {
  const sides = requireBoth(pair);
  const reading = new Reading(sides.publisher, sides.subscriber, signal);
  if (pair.links.length === 0)
    reading.fail('the streams', 'the subscriber shows no subscription that reads the publisher');
  const unread = new Set<string>();
  const forRule = async <Result>(rule: string, message: string, read: () => Promise<Result>): Promise<Result> => {
    const before = reading.failures.length;
    onProgress?.({ message });
    const result = await read();
    if (reading.failures.length > before) unread.add(rule);
    return result;
  };

  // The watch spans the other reads, so a quiet publisher is the same for all of them.
  const endWatch = await forRule('stream-behind', 'Watching for writes', () => watchWrites(reading));
  await forRule('stream-behind', 'Waiting for the streams', () => awaitStreams(reading));
  const lacking = await forRule('subscriber-incomplete', 'Comparing the schemas', () => findLacking(reading));
  const sequences = await forRule('sequence-behind', 'Comparing the sequences', () => readSequences(reading));
  const { extensionTables, ...data } = await forRule('not-replicated', 'Comparing what no stream carries', async () => {
    const ofExtensions = await readExtensionTables(reading);
    return {
      extensionTables: ofExtensions,
      tables: await compareTables(reading, pair.links, ofExtensions, onProgress),
      largeObjects: await compareLargeObjects(reading),
      unfilledViews: await findUnfilledViews(reading),
    };
  });
  const writes = await forRule('stream-behind', 'Watching for writes', endWatch);
  const lagBytes = await forRule('stream-behind', 'Waiting for the streams', () => awaitStreams(reading));

  const evidence = {
    ...data,
    writes,
    lagBytes,
    sequences: sequences.pairs,
    lacking: [...lacking, ...sequences.lacking],
  };
  const findings = CUTOVER_CHECKS.flatMap((rule) => pair.judge(rule, evidence));
  const report = pair.report(findings, reading.failures);
  const isReady = reading.failures.length === 0 && !findings.some(({ severity }) => severity === 'error');
  const { back, gaps } = planRetreat(sides, extensionTables, connection);
  const steps = switchSteps(pair.links, evidence, back);
  return {
    ...report,
    unchecked: [...report.unchecked, ...gaps],
    isReady,
    checked: checksOf(pair, evidence, unread),
    outOfScope:
      'Not checked: the rows that the streams carry, which replint verify compares, and roles, grants and settings.',
    writes,
    switchSteps: steps,
    nextSteps: isReady ? steps : fixSteps(findings),
  };
}

function checksOf(pair: Pair, evidence: CutoverEvidence, unread: ReadonlySet<string>): Check[] {
  const { sequences, tables, largeObjects } = evidence;
  const subjects: Record<string, string> = {
    'stream-behind': `Writes have stopped, and ${plural(pair.links.length, 'subscription')} applied them all`,
    'not-replicated': `What no stream carries is there: ${plural(tables.length, 'table')}, ${plural(largeObjects?.onPublisher ?? 0, 'large object')}, and the materialized views`,
    'subscriber-incomplete':
      'The schema is whole: extensions, types, tables, constraints, indexes, triggers, policies, functions and views',
    'sequence-behind': `No value would be issued again by ${plural(sequences.length, 'sequence')}`,
  };
  return CUTOVER_CHECKS.map((rule) => {
    // A rule that the user turned off has no findings, and has not passed for that.
    const hasFailed = [...rule.check(pair, evidence)].length > 0;
    return {
      rule: rule.id,
      what: subjects[rule.id] ?? rule.summary,
      passed: hasFailed ? false : unread.has(rule.id) ? null : true,
    };
  });
}
