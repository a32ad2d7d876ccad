import type { JSX } from 'preact';
import type { Notice } from '../../server/src/api/diagnosis';
import type { Watching } from '../src/panel/messages';
import { Button, SqlBlock } from './controls';
import { Icon } from './icon';

export function Faults({ servers, mode }: Pick<Watching, 'servers' | 'mode'>): JSX.Element {
  return (
    <>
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
    </>
  );
}

export function Notices({ notices, of }: { notices: readonly Notice[]; of: Notice['severity'] }): JSX.Element {
  return (
    <>
      {notices
        .filter(({ severity }) => severity === of)
        .map(({ id, side, text, sql }) => (
          <div key={`${side} ${id}`} class={`notice ${of}`}>
            <Icon name={of} />
            <div>
              <p>{text}</p>
              {sql !== undefined && (
                <details open={of === 'warning'}>
                  <summary>SQL</summary>
                  <SqlBlock sql={sql} side={side} />
                </details>
              )}
            </div>
          </div>
        ))}
    </>
  );
}
