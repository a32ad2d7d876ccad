import type { JSX } from 'preact';
import type { Diagnosis, ProcessProfile, Stage, WaitKind } from '../../server/src/live/diagnosis';
import { formatRate, formatShare } from '../../server/src/live/figures-text';

interface Step {
  stage: Stage;
  name: string;
  reading: string;
}

const NOT_SEEN = 'not seen';

export function Pipeline({ stage: limit, severity, figures, walsender, applyWorker }: Diagnosis): JSX.Element {
  const { walRate, drainRate } = figures;
  const steps: Step[] = [
    { stage: 'wal', name: 'WAL', reading: walRate === null ? NOT_SEEN : `${formatRate(walRate)} written` },
    { stage: 'decode', name: 'Decode', reading: load(walsender) },
    { stage: 'network', name: 'Network', reading: drainRate === null ? NOT_SEEN : `${formatRate(drainRate)} drained` },
    { stage: 'apply', name: 'Apply', reading: load(applyWorker) },
  ];
  return (
    <ol class="pipeline" aria-label="Pipeline">
      {steps.map(({ stage, name, reading }) => (
        <li key={stage} aria-current={stage === limit ? 'step' : undefined}>
          <b>{name}</b>
          {stage === limit && <span class="tag">{severity === 'error' ? 'stuck' : 'limit'}</span>}
          <span class="reading">{reading}</span>
        </li>
      ))}
    </ol>
  );
}

function load(profile: ProcessProfile | null): string {
  if (!profile) return NOT_SEEN;
  const share = (wanted: WaitKind): number =>
    profile.waits.reduce((sum, { kind, share }) => (kind === wanted ? sum + share : sum), 0);
  if (share('absent') > 0.5) return 'not running';
  if (share('hidden') > 0.5) return NOT_SEEN;
  if (share('lock') > 0.5) return 'waits for a lock';
  return profile.cpu === null ? `${formatShare(share('running'))} running` : `${formatShare(profile.cpu)} of a core`;
}
