import type { JSX } from 'preact';
import type { ServerState } from '../../server/src/api/diagnosis';
import type { Watching } from '../src/panel/messages';
import { Button, CopyButton } from './controls';
import { send } from './host';

const MODES = { live: 'Live', paused: 'Paused', recording: 'Recording' };
const SWITCHES = {
  live: { label: 'Pause', icon: 'pause', request: { type: 'pause' } },
  paused: { label: 'Resume', icon: 'play', request: { type: 'resume' } },
} as const;

export function Header({ title, mode, time, position, servers }: Watching): JSX.Element {
  const isEmpty = time === undefined;
  const isOffline = mode === 'live' && servers.every(({ problem }) => problem !== null);
  return (
    <header>
      <div class="title-bar">
        <h1 title={title}>{title}</h1>
        <span class={`mode mode-${isOffline ? 'offline' : mode}`}>{isOffline ? 'Connecting' : MODES[mode]}</span>
        <div class="tools">
          {mode !== 'recording' && <Button look="tool" {...SWITCHES[mode]} />}
          <CopyButton label="Copy as Markdown" request={{ type: 'copyMarkdown' }} disabled={isEmpty} />
          {mode !== 'recording' && (
            <Button
              look="tool"
              label="Save Recording"
              icon="save"
              request={{ type: 'saveRecording' }}
              disabled={isEmpty}
            />
          )}
          <Button look="tool" label="Open Recording" icon="open" request={{ type: 'command', name: 'openRecording' }} />
        </div>
      </div>
      <ul class="servers">
        {servers.map((server) => (
          <Server key={server.side} {...server} />
        ))}
      </ul>
      {position && time !== undefined && <Scrubber {...position} time={time} />}
    </header>
  );
}

function Server({ side, label, version, problem }: ServerState): JSX.Element {
  const facts = [label, version && `PostgreSQL\u00a0${version}`, problem && 'not connected'];
  return (
    <li>
      <b>{side}</b> {facts.filter(Boolean).join(' · ')}
    </li>
  );
}

function Scrubber({ index, count, time }: { index: number; count: number; time: number }): JSX.Element {
  const moment = new Date(time).toLocaleString();
  // The host's answer to one move arrives after the next, so it must not set the value.
  return (
    <div class="scrubber">
      <input
        key={count}
        type="range"
        aria-label="Moment of the recording"
        aria-valuetext={moment}
        min={0}
        max={count - 1}
        ref={(input) => {
          if (input && document.activeElement !== input) input.valueAsNumber = index;
        }}
        onInput={({ currentTarget }) => send({ type: 'seek', index: currentTarget.valueAsNumber })}
      />
      <time>{moment}</time>
    </div>
  );
}
