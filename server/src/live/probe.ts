import { randomBytes } from 'node:crypto';
import pg from 'pg';
import type { Verdict } from '../diagnosis/diagnosis';
import type { Recording } from '../diagnosis/recording';
import type { Probe } from '../diagnosis/samples';
import { conclude } from '../diagnosis/tracker';
import { ConnectionError } from './connection/error';
import { type Session, withSession } from './connection/session';
import type { Target } from './connection/target';
import { PROBE_SLOT_PREFIX } from './sampling/publisher';

const PROBE_SECONDS = 20;
const MAX_MESSAGES = 200_000;
const MAY_BE_WALSENDER: readonly Verdict[] = ['walsender-error', 'apply-error', 'slot-inactive'];

/** Being cancelled, out of a resource or locked out says nothing about the slot's changes. */
const NOT_OUR_OWN_TROUBLE = /^(?!57|53|55P03)/;
/** Guessed publications can fail merely by being younger than the slot, or by not suiting each other. */
const DATA_EXCEPTION = /^22/;

/** What a walsender is asked for. */
interface Request {
  readonly publications: readonly string[];
  readonly wantsLocalOnly?: boolean;
  /** Without the subscriber, the publications that have a row filter are tried. */
  readonly isGuess?: boolean;
}

/** Probes each slot whose walsender may be failing, and adds the results. A signal or a lost connection only cuts it short. */
export async function addProbes(recording: Recording, target: Target, signal?: AbortSignal): Promise<Recording> {
  const { publisher, subscriber } = recording.samples.at(-1) ?? {};
  const suspects = conclude(recording).streams.filter(({ verdict, alternatives }) =>
    [verdict, ...alternatives].some((one) => MAY_BE_WALSENDER.includes(one)),
  );
  const slots = publisher?.slots.filter(
    ({ name, plugin }) => plugin === 'pgoutput' && suspects.some(({ slot }) => slot === name),
  );
  if (!publisher || !slots?.length) return recording;

  const { facts } = publisher;
  const filtered = facts.publications?.filter(({ hasFilter }) => hasFilter).map(({ name }) => name) ?? [];
  const probes: Probe[] = [];
  try {
    await withSession(target, { timeoutSeconds: PROBE_SECONDS, signal }, async (session) => {
      for (const { name: slot, database } of slots) {
        const subscription = suspects.find((stream) => stream.slot === slot)?.subscription;
        const known = subscriber?.subscriptions.find(({ name }) => name === subscription);
        if (database !== facts.database) {
          probes.push(inconclusive(slot, `the slot belongs to database ${database}, so connect to that`));
        } else if (!known && filtered.length === 0) {
          probes.push(inconclusive(slot, 'only the subscriber knows its publications, and none has a row filter'));
        } else {
          // One transaction keeps the temporary slot on one backend, also behind a pooler.
          const request = known ?? { publications: filtered, isGuess: true };
          probes.push(await session.transaction(() => probeSlot(session, slot, request)));
        }
      }
    });
  } catch (error) {
    if (!signal?.aborted && !(error instanceof ConnectionError)) throw error;
    const reason = signal?.aborted ? 'it was interrupted' : (error as Error).message.replace(/\.$/, '');
    probes.push(...slots.slice(probes.length).map(({ name }) => inconclusive(name, reason)));
  }
  return { ...recording, probes };
}

function inconclusive(slot: string, message: string): Probe {
  return { slot, outcome: 'inconclusive', message };
}

/** Decodes a temporary copy of a slot as its walsender would. The slot itself is not touched. */
async function probeSlot(
  session: Session,
  slot: string,
  { publications, wantsLocalOnly, isGuess }: Request,
): Promise<Probe> {
  const copy = PROBE_SLOT_PREFIX + randomBytes(6).toString('hex');
  // A publisher before 16 is never asked for this.
  const origin = wantsLocalOnly && session.version >= 16 ? `, 'origin', 'none'` : '';
  let isCopied = false;
  try {
    await session.query('SELECT pg_copy_logical_replication_slot($1, $2, true)', [slot, copy]);
    isCopied = true;
    const { messages } = await session.queryRow<{ messages: number }>(
      `SELECT count(*)::int AS messages
       FROM pg_logical_slot_peek_binary_changes($1, NULL, $2, 'proto_version', '1', 'publication_names', $3${origin})`,
      [copy, MAX_MESSAGES, publications.map((name) => pg.escapeIdentifier(name)).join(',')],
    );
    // After an error the server drops the copy itself.
    await session.query('SELECT pg_drop_replication_slot($1)', [copy]);
    return messages < MAX_MESSAGES
      ? { slot, outcome: 'clean', message: null }
      : inconclusive(slot, `the first ${messages} changes decode, and it read no further`);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    const isTelling = (isGuess ? DATA_EXCEPTION : NOT_OUR_OWN_TROUBLE).test(error.code ?? '');
    const outcome = isCopied && isTelling ? 'failed' : 'inconclusive';
    const lsn = /associated LSN (\w+\/\w+)/.exec(error.where ?? '')?.[1];
    const where = outcome === 'failed' && lsn ? `, at LSN ${lsn}` : '';
    const needs = error.code === '42501' ? '; the role needs the REPLICATION attribute' : '';
    return { slot, outcome, message: `${error.message} (SQLSTATE ${error.code ?? 'unknown'}${where})${needs}` };
  }
}
