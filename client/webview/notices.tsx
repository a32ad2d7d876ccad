import type { JSX } from 'preact';
import type { Notice } from '../../server/src/live/diagnosis';
import type { Watching } from '../src/live/messages';
import { Button, SqlBlock } from './controls';
import { Icon } from './icon';

export function Notices({ servers, notices, mode }: Watching): JSX.Element {
  return (
    <div class="notices">
      {servers
        .filter(({ problem }) => problem !== null)
        .map(({ side, problem }) => (
          <div key={side} class="notice error" role="alert">
            <Icon name="error" />
            <p>
              <b>No samples from the {side}.</b> {problem} {mode === 'live' && 'Replint keeps trying.'}
            </p>
            {mode !== 'recording' && (
              <Button label="Edit Connection" request={{ type: 'command', name: 'editConnection' }} />
            )}
          </div>
        ))}
      {notices.map((notice) => (
        <ServerNotice key={`${notice.side} ${notice.id}`} {...notice} />
      ))}
    </div>
  );
}

function ServerNotice({ severity, text, sql, side }: Notice): JSX.Element {
  return (
    <div class={`notice ${severity}`}>
      <Icon name={severity} />
      <div>
        <p>{text}</p>
        {sql !== undefined && (
          <details open={severity === 'warning'}>
            <summary>SQL</summary>
            <SqlBlock sql={sql} side={side} />
          </details>
        )}
      </div>
    </div>
  );
}
