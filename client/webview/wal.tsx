import type { JSX } from 'preact';
import {
  capitalized,
  formatBytes,
  formatDuration,
  plural,
  type ServerState,
  type WalHolder,
  type WalReport,
} from '../../server/src/api/diagnosis';
import { AdviceList } from './advice';
import { Section } from './controls';
import { Icon } from './icon';

const SHOWN_HOLDERS = 5;

/** A bar for each holder, all from zero: they keep the same newest WAL, so their bytes do not add up. */
export function Wal({ wal, servers }: { wal: WalReport; servers: readonly ServerState[] }): JSX.Element {
  const { holders, limitBytes, directoryBytes, severity, summary, advice } = wal;
  const shown = holders.filter((holder, index) => index < SHOWN_HOLDERS || isTroubled(holder));
  const scale = Math.max(limitBytes ?? directoryBytes ?? 0, ...holders.map(({ bytes }) => bytes ?? 0), 1);
  const percent = (bytes: number): string => `${(100 * bytes) / scale}%`;
  const limit =
    limitBytes === null ? 'No limit: slots can fill the disk' : `Limit for slots: ${formatBytes(limitBytes)}`;
  return (
    <div class={`wal ${severity}`}>
      <Section title="WAL held" actions={<span class={limitBytes === null ? 'muted' : 'limit-key'}>{limit}</span>}>
        <p class="wal-summary">
          <Icon name={severity} /> {summary}
        </p>
        <ul class="holders">
          {shown.map((holder) => (
            <li key={holder.label} class={isTroubled(holder) ? 'troubled' : undefined}>
              <span class="holder">{capitalized(holder.label)}</span>
              <span class="track" aria-hidden="true">
                <span class="held" style={{ width: percent(holder.bytes ?? 0) }} />
                {limitBytes !== null && holder.headroomBytes !== null && (
                  <span class="limit" style={{ left: percent(limitBytes) }} />
                )}
              </span>
              <b>{holder.bytes === null ? 'not seen' : formatBytes(holder.bytes)}</b>
              <span class="muted remark">{remarkOn(holder)}</span>
            </li>
          ))}
        </ul>
        {holders.length > shown.length && (
          <p class="muted">And {plural(holders.length - shown.length, 'smaller holder')}.</p>
        )}
        <AdviceList advice={advice} servers={servers} isFolded />
      </Section>
    </div>
  );
}

function isTroubled({ isStuck, isAtRisk }: WalHolder): boolean {
  return isStuck || isAtRisk;
}

function remarkOn({ reason, headroomBytes, slotLostSeconds }: WalHolder): string {
  const room = headroomBytes ? `${formatBytes(headroomBytes)} left` : 'can be lost at the next checkpoint';
  const time = headroomBytes && slotLostSeconds !== null && `lost in about ${formatDuration(slotLostSeconds)}`;
  return [reason, headroomBytes !== null && room, time].filter(Boolean).join(' · ');
}
