import type { JSX } from 'preact';
import type { Watching } from '../src/panel/messages';
import { Findings } from './findings';
import { Header } from './header';
import { Faults, Notices } from './notices';
import { StreamDetail } from './stream-detail';
import { StreamList } from './stream-list';

export function WatchPage(state: Watching): JSX.Element {
  const { streams, chosen, audit, time, mode, servers, notices } = state;
  const isAnswering = servers.some(({ problem }) => problem === null);
  return (
    <>
      <Header {...state} />
      <Faults servers={servers} mode={mode} />
      <Notices notices={notices} of="warning" />
      {chosen ? (
        <div class="columns">
          <aside>
            <StreamList streams={streams} chosen={chosen.diagnosis.key} />
            {audit && <Findings audit={audit} />}
          </aside>
          <StreamDetail {...chosen} marker={mode === 'recording' ? time : undefined} />
        </div>
      ) : (
        <main class="empty">
          {time === undefined && mode === 'live' && <p role="status">Taking the first samples…</p>}
          {isAnswering && <p>No logical replication stream was found.</p>}
          {isAnswering && audit && <Findings audit={audit} />}
        </main>
      )}
      <Notices notices={notices} of="info" />
    </>
  );
}
