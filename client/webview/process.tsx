import type { JSX } from 'preact';
import { formatShare, type ProcessProfile, type Side } from '../../server/src/api/diagnosis';
import { Section } from './controls';

const VISIBLE_SHARE = 0.005;
const PLAIN_NAMES: Partial<Record<string, string>> = {
  running: 'running',
  idle: 'idle',
  send: 'sending',
  spill: 'spilling',
  disk: 'disk',
  absent: 'no process',
  hidden: 'hidden from this role',
};

interface ProcessProps {
  title: string;
  side: Side;
  profile: ProcessProfile | null;
}

export function Process({ title, side, profile }: ProcessProps): JSX.Element {
  if (!profile) {
    return (
      <Section title={title}>
        <p class="muted">Not seen without a connection to the {side}.</p>
      </Section>
    );
  }
  const { pid, cpu, runQueue } = profile;
  const waits = profile.waits.filter(({ share }) => share >= VISIBLE_SHARE);
  const cpuParts = [
    { kind: 'running', share: cpu ?? 0, name: 'on a core' },
    { kind: 'queued', share: runQueue ?? 0, name: 'waiting for a core' },
  ];
  const waitParts = waits.map(({ kind, share, event }) => ({
    kind,
    share,
    name: PLAIN_NAMES[kind] ?? '',
    event: event.includes(':') ? event : undefined,
  }));
  return (
    <Section title={title} actions={pid !== null && <span class="muted">pid {pid}</span>}>
      <dl class="shares">
        <dt>CPU</dt>
        <dd>{cpu === null ? <span class="muted">not measured</span> : <Shares parts={cpuParts} />}</dd>
        <dt>Waits</dt>
        <dd>
          <Shares parts={waitParts} />
        </dd>
      </dl>
    </Section>
  );
}

interface TimeShare {
  kind: string;
  share: number;
  name: string;
  event?: string;
}

function Shares({ parts }: { parts: readonly TimeShare[] }): JSX.Element {
  return (
    <>
      <div class="bar" aria-hidden="true">
        {parts.map(({ kind, share, event }) => (
          <span key={event ?? kind} class={`share-${kind}`} style={{ width: `${share * 100}%` }} />
        ))}
      </div>
      <ul class="legend">
        {parts.map(({ kind, share, name, event }) => (
          <li key={event ?? kind}>
            <span class={`swatch share-${kind}`} />
            <b>{formatShare(share)}</b> {name} {event && <span class="muted">{event}</span>}
          </li>
        ))}
      </ul>
    </>
  );
}
