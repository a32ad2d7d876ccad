import type { JSX } from 'preact';
import { isAboutThePair, type Notice } from '../../server/src/api/diagnosis';
import type { Watching } from '../src/panel/messages';
import { RemedySteps } from './advice';
import { Button } from './controls';
import { Icon } from './icon';

const EDIT = <Button label="Edit Connection" request={{ type: 'command', name: 'editConnection' }} />;

export function Faults({ servers, mode }: Watching): JSX.Element {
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
            {mode !== 'recording' && EDIT}
          </div>
        ))}
    </>
  );
}

export function Notices({ notices, servers, mode, of }: Watching & { of: Notice['severity'] }): JSX.Element {
  return (
    <>
      {notices
        .filter(({ severity }) => severity === of)
        .map((notice, index) => (
          <div key={`${notice.id} ${index}`} class={`notice ${of}`}>
            <Icon name={of} />
            <div>
              <p>{notice.text}</p>
              {notice.remedy && <RemedySteps remedy={notice.remedy} servers={servers} isOpen={of === 'warning'} />}
            </div>
            {mode !== 'recording' && isAboutThePair(notice) && EDIT}
          </div>
        ))}
    </>
  );
}
