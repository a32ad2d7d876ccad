import type { ProcessProfile, WaitKind } from '../diagnosis';
import type { Process, Waits } from '../samples';
import { consecutivePairs, leaderOf, type Reading, sum } from './readings';

// In lower case, because 17 changed the case of several names.
const KINDS: readonly (readonly [RegExp, WaitKind])[] = [
  [/^running$/, 'running'],
  [/^hidden$/, 'hidden'],
  [/^absent$/, 'absent'],
  [/:(walsenderwaitforwal|logical(parallel)?applymain)$/, 'idle'],
  // A leader and its parallel worker wait for each other in these. The one that works is judged instead.
  [/:(applytransaction|logicalapplysenddata|logicalparallelapplystatechange)$/, 'idle'],
  // A logical walsender sleeps in its main loop only while it has output that the socket would not take.
  [/:(walsenderwritedata|walsendermain|clientwrite)$/, 'send'],
  [/:reorderbuffer(read|write)$/, 'spill'],
  [/^io:|:(walwrite|bufferio)$/, 'disk'],
  [/^lock:/, 'lock'],
];

const kindsByEvent = new Map<string, WaitKind>();

function kindOf(event: string): WaitKind {
  let kind = kindsByEvent.get(event);
  if (!kind) {
    kind = KINDS.find(([pattern]) => pattern.test(event.toLowerCase()))?.[1] ?? 'other';
    kindsByEvent.set(event, kind);
  }
  return kind;
}

export function waitShare(profile: ProcessProfile | null, ...kinds: WaitKind[]): number {
  return sum(profile?.waits.filter(({ kind }) => kinds.includes(kind)).map(({ share }) => share) ?? []);
}

export function shareOfEvent(profile: ProcessProfile | null, pattern: RegExp): number {
  return sum(profile?.waits.filter(({ event }) => pattern.test(event)).map(({ share }) => share) ?? []);
}

/** The share in which a process was seen, and was not waiting for something to do. */
export function busyShare(profile: ProcessProfile | null): number {
  return waitShare(profile, 'running', 'send', 'spill', 'disk', 'lock', 'other');
}

export function isHidden(profile: ProcessProfile | null): boolean {
  return waitShare(profile, 'hidden') > 0;
}

/** One process in one sample. */
interface Glimpse {
  readonly clock: number;
  readonly looks: number;
  readonly waits: Waits;
  readonly process: Process | null | undefined;
  /** The processes of this sample, among which to find the same one. */
  readonly peers: readonly (Process | null)[];
}

export function senderProfile(readings: readonly Reading[]): ProcessProfile | null {
  return profileOf(
    readings.flatMap(({ publisher, slot }) => {
      if (!publisher || !slot) return [];
      const { clock, looks } = publisher;
      return { clock, looks, waits: slot.waits, process: slot.sender, peers: [slot.sender] };
    }),
  );
}

/** In each sample, whichever of the leader and its parallel workers was busiest. */
export function applyProfile(readings: readonly Reading[]): ProcessProfile | null {
  const busyLooks = (waits: Waits): number =>
    sum(Object.entries(waits).map(([event, looks]) => (kindOf(event) === 'idle' ? 0 : looks)));
  return profileOf(
    readings.flatMap((reading) => {
      const { subscriber, subscription } = reading;
      if (!subscriber || !subscription) return [];
      let busiest = { waits: subscription.waits, process: leaderOf(reading) };
      for (const worker of subscription.workers) {
        const isBusier = worker.role === 'parallel' && busyLooks(worker.waits) > busyLooks(busiest.waits);
        if (isBusier) busiest = { waits: worker.waits, process: worker };
      }
      return { clock: subscriber.clock, looks: subscriber.looks, ...busiest, peers: subscription.workers };
    }),
  );
}

function profileOf(glimpses: readonly Glimpse[]): ProcessProfile | null {
  const looks = sum(glimpses.map((glimpse) => glimpse.looks));
  if (looks <= 0) return null;
  const counts = new Map<string, number>();
  for (const { waits } of glimpses) {
    for (const [event, count] of Object.entries(waits)) counts.set(event, (counts.get(event) ?? 0) + count);
  }
  counts.set('Absent', looks - sum([...counts.values()]));
  const waits = [...counts]
    .filter(([, count]) => count > 0)
    .map(([event, count]) => ({ event, kind: kindOf(event), share: count / looks }))
    .sort((a, b) => b.share - a.share);
  return { pid: glimpses.at(-1)?.process?.pid ?? null, ...cpuOf(glimpses), waits };
}

/** Only steps that one and the same process lived through count, so a reused pid makes no spike. */
function cpuOf(glimpses: readonly Glimpse[]): Pick<ProcessProfile, 'cpu' | 'runQueue'> {
  let [cpu, runQueue, elapsed] = [0, 0, 0];
  for (const [before, { process, clock }] of consecutivePairs(glimpses)) {
    const earlier = before.peers.find((peer) => peer?.pid === process?.pid && peer?.startedAt === process?.startedAt);
    if (!process?.schedstat || !earlier?.schedstat || clock <= before.clock) continue;
    if (process.schedstat[0] < earlier.schedstat[0] || process.schedstat[1] < earlier.schedstat[1]) continue;
    cpu += process.schedstat[0] - earlier.schedstat[0];
    runQueue += process.schedstat[1] - earlier.schedstat[1];
    elapsed += (clock - before.clock) * 1e6;
  }
  if (elapsed === 0) return { cpu: null, runQueue: null };
  return { cpu: Math.min(1, cpu / elapsed), runQueue: Math.min(1, runQueue / elapsed) };
}

/**
 * Of the time in which a process wanted a core, the share in which it had one. The kernel adds run-queue time only
 * when a wait ends, and a container's throttling may not count at all, so looks that found it running count too.
 */
export function coreShare(profile: ProcessProfile | null): number | null {
  if (typeof profile?.cpu !== 'number') return null;
  const wanted = Math.max(profile.cpu + (profile.runQueue ?? 0), waitShare(profile, 'running'));
  return wanted > 0 ? profile.cpu / wanted : 1;
}
