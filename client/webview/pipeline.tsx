import type { JSX } from 'preact';
import {
  type Diagnosis,
  formatRate,
  formatShare,
  type ProcessProfile,
  type Stage,
  VERDICTS,
  type WaitKind,
} from '../../server/src/api/diagnosis';

interface PipelineStage {
  stage: Stage;
  name: string;
  reading: string;
}

const NOT_SEEN = 'not seen';

export function Pipeline(diagnosis: Diagnosis): JSX.Element {
  const { stage: limit, severity, alternatives, figures, walsender, applyWorker } = diagnosis;
  const isPossible = (stage: Stage): boolean =>
    limit !== null && stage !== limit && alternatives.some((other) => VERDICTS[other].stage === stage);
  const { walRate, drainRate } = figures;
  const steps: PipelineStage[] = [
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
          {isPossible(stage) && <span class="tag possible">possible</span>}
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
