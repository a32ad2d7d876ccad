import { listOf } from '../../base/wording';
import { quoteLiteral } from '../../postgres/quote';
import { doBlock } from '../plpgsql';
import { runStep, type Step } from '../step';

/** A standby stops replaying when one of these is lower there than on its primary. */
const STANDBYS_FIRST = ['max_worker_processes', 'max_wal_senders', 'max_prepared_transactions', 'max_connections'];

const NEED_RESTART = [
  ...STANDBYS_FIRST,
  'wal_level',
  'max_replication_slots',
  'max_active_replication_origins',
  'max_logical_replication_workers',
  'shared_buffers',
];

/** Room for a few subscriptions that copy tables at the same time. */
export const SPARE_CAPACITY = 10;

/**
 * Sets server parameters. The last step reloads them, or asks for the restart that SQL cannot do.
 * Each ALTER SYSTEM is a step of its own, since it refuses to run in a transaction.
 */
export function setParameters(node: string, values: Readonly<Record<string, string | number>>, why: string): Step[] {
  const names = Object.keys(values);
  const waiting = names.filter((name) => NEED_RESTART.includes(name));
  const steps = Object.entries(values).map(([name, value], at) => {
    const reasons = [
      at === 0 && why,
      STANDBYS_FIRST.includes(name) &&
        `Standbys first: run this on each standby of the ${node} and restart it, since a standby with a lower ${name} stops replaying.`,
      `On a managed service, which refuses ALTER SYSTEM, set ${name} to ${value} in its console.`,
    ];
    const literal = typeof value === 'number' || /^[a-z]+$/.test(value) ? value : quoteLiteral(value);
    return runStep(node, `ALTER SYSTEM SET ${name} = ${literal};`, reasons.filter(Boolean).join(' '));
  });
  const reload = runStep(node, 'SELECT pg_reload_conf();', 'A reload makes it take effect, with no restart.');
  return [...steps, ...(waiting.length < names.length ? [reload] : []), ...askForRestart(node, waiting)];
}

function askForRestart(node: string, names: readonly string[]): Step[] {
  if (names.length === 0) return [];
  const order = names.some((name) => STANDBYS_FIRST.includes(name)) ? ', after its standbys' : '';
  const request = `Now restart the ${node}${order}, for ${listOf(names)} to take effect.`;
  return [
    runStep(node, doBlock([`RAISE WARNING USING MESSAGE = ${quoteLiteral(request)};`]), `${request} SQL can only ask.`),
  ];
}

export interface WorkerLimits {
  /** `max_logical_replication_workers`. */
  readonly workers: number;
  /** `max_worker_processes`. Where it is not known, it is left alone. */
  readonly processes?: number;
  /** The enabled subscriptions of the whole server. */
  readonly subscriptions: number;
}

/** Gives each subscription a worker, with some to spare for copies. It never lowers a limit. */
export function raiseWorkers(node: string, { workers, processes, subscriptions }: WorkerLimits): Step[] {
  const wanted = Math.max(workers, subscriptions + SPARE_CAPACITY);
  // Parallel queries and extensions draw on the same processes.
  const wantedProcesses = wanted + SPARE_CAPACITY;
  return setParameters(
    node,
    {
      ...(processes !== undefined && processes < wantedProcesses && { max_worker_processes: wantedProcesses }),
      max_logical_replication_workers: wanted,
    },
    'Each subscription keeps a worker, and each table that is being copied takes another.',
  );
}
