import { commands, env, type WebviewPanel, workspace } from 'vscode';
import { type Diagnosis, groupByCause, isAboutThePair, newNotices } from '../../../server/src/api/diagnosis';
import { markdownReport } from '../../../server/src/api/live';
import type { Audits } from '../audit/audits';
import type { Services } from '../connections/services';
import { type Feed, LiveFeed } from './feeds';
import { seriesOf } from './history';
import type { PageRequest, StreamRow, Watching, Welcome } from './messages';
import { CauseLink, planSplit } from './migration-links';
import { PageView } from './page-view';
import { saveRecording } from './recording-files';
import { StreamChoice } from './stream-choice';

/** A tab with one feed, or with the welcome page until it gets one. Closing it stops the sampling. */
export class Panel {
  readonly view: PageView;
  readonly #cause: CauseLink;
  readonly #choice = new StreamChoice();
  feed: Feed | undefined;

  constructor(
    tab: WebviewPanel,
    private readonly services: Services,
    private readonly audits: Audits,
  ) {
    this.view = new PageView(tab, services.context.extensionUri, {
      state: () => (this.feed ? this.#stateOf(this.feed) : this.#welcome()),
      answer: (request) => this.#answer(request),
    });
    this.#cause = new CauseLink(services, () => this.view.update());
    const listeners = [
      workspace.onDidGrantWorkspaceTrust(() => this.view.update()),
      workspace.onDidSaveTextDocument(() => this.#cause.forget()),
    ];
    tab.onDidDispose(() => {
      for (const listener of listeners) listener.dispose();
      void this.live?.stop();
    });
  }

  get live(): LiveFeed | undefined {
    return this.feed instanceof LiveFeed ? this.feed : undefined;
  }

  #shownStream(): Diagnosis | undefined {
    return this.#choice.among(this.feed?.tick?.streams ?? []);
  }

  #welcome(): Welcome {
    const connections = this.services.saved.list().map(({ id, name }) => ({ id, name }));
    return { kind: 'welcome', isTrusted: workspace.isTrusted, connections };
  }

  #stateOf(feed: Feed): Watching {
    const { title, mode, tick, moments } = feed;
    const diagnosis = this.#shownStream();
    const isLive = feed instanceof LiveFeed;
    return {
      kind: 'watching',
      title,
      mode,
      time: tick?.time,
      position: isLive ? undefined : { index: feed.index, count: moments.length },
      servers: tick?.servers ?? [],
      notices: tick ? [...tick.notices.filter(isAboutThePair), ...newNotices(tick)] : [],
      wal: tick?.wal ?? undefined,
      groups: groupByCause(tick?.streams ?? []).map((group) => group.map(rowOf)),
      chosen: diagnosis && { diagnosis, series: seriesOf(moments, diagnosis.key), cause: this.#cause.of(diagnosis) },
      audit: isLive ? this.audits.stateOf(feed.connection.id, diagnosis) : undefined,
    };
  }

  #answer(request: PageRequest): unknown {
    const { feed, live } = this;
    const stream = this.#shownStream();
    switch (request.type) {
      case 'command':
        return commands.executeCommand(`replint.${request.name}`, live?.connection);
      case 'watch':
        return commands.executeCommand('replint.watchConnection', this.services.saved.find(request.id));
      case 'pause':
        return live?.pause();
      case 'resume':
        return live?.resume();
      case 'copyMarkdown':
        return feed?.tick && env.clipboard.writeText(markdownReport(feed.tick));
      case 'saveRecording':
        return live && saveRecording(live.recording());
      case 'audit':
        // The page shows a failure in place of the findings.
        return live && this.audits.run(live.connection).catch(() => undefined);
      case 'openAudit':
        return live && this.audits.open(live.connection, request.finding);
      case 'openCause':
        return stream && this.#cause.open(stream);
      case 'planSplit':
        return stream && planSplit(this.services, stream, live?.connection);
      case 'choose':
        this.#choice.choose(request.key);
        break;
      case 'seek':
        if (feed?.mode === 'recording') feed.index = request.index;
        break;
    }
    this.view.update();
    return undefined;
  }
}

function rowOf({ key, slot, subscription, verdict, severity, figures: { lagBytes } }: Diagnosis): StreamRow {
  return { key, slot, subscription, verdict, severity, lagBytes };
}
