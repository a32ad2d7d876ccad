import type { JSX } from 'preact';
import type { Watching } from '../src/panel/messages';
import { Findings } from './findings';
import { Header } from './header';
import { Faults, Notices } from './notices';
import { StreamDetail } from './stream-detail';
import { StreamList } from './stream-list';
import { Wal } from './wal';

export function WatchPage(state: Watching): JSX.Element {
  const { groups, chosen, audit, time, mode, servers, wal } = state;
  const isAnswering = servers.some(({ problem }) => problem === null);
  const isWhole = servers.every(({ problem }) => problem === null);
  const walSection = wal && <Wal wal={wal} servers={servers} />;
  const isWalUrgent = wal?.severity === 'warning';
  const key = chosen?.diagnosis.key;
  const sharers = groups.find((group) => group.some((row) => row.key === key))?.filter((row) => row.key !== key);
  return (
    <>
      <Header {...state} />
      <Faults {...state} />
      <Notices {...state} of="warning" />
      {isWalUrgent && walSection}
      {chosen ? (
        <div class="columns">
          <aside>
            <StreamList groups={groups} chosen={chosen.diagnosis.key} />
            {audit && <Findings audit={audit} />}
          </aside>
          <StreamDetail
            {...chosen}
            servers={servers}
            sharers={sharers ?? []}
            marker={mode === 'recording' ? time : undefined}
          >
            {!isWalUrgent && walSection}
          </StreamDetail>
        </div>
      ) : (
        <main class="empty">
          {time === undefined && mode === 'live' && <p role="status">Taking the first samples…</p>}
          {isAnswering && isWhole && <p>No logical replication stream was found.</p>}
          {!isWalUrgent && walSection}
          {isAnswering && audit && <Findings audit={audit} />}
        </main>
      )}
      <Notices {...state} of="info" />
    </>
  );
}
