import { commands, type Disposable, env, Uri, ViewColumn, type WebviewPanel, window, workspace } from 'vscode';
import type { Diagnosis } from '../../../server/src/api/diagnosis';
import { markdownReport } from '../../../server/src/api/live';
import type { Audits } from '../audit/audits';
import type { SavedConnection } from '../connections/saved-connections';
import { type Services, targetsToConnect } from '../connections/services';
import { reportErrors } from '../report-errors';
import { type Feed, LiveFeed } from './feeds';
import { seriesOf } from './history';
import type { PanelRequest, Watching, Welcome } from './messages';
import { CauseLink, planSplit } from './migration-links';
import { panelPage } from './page';
import { saveRecording } from './recording-files';
import { StreamChoice } from './stream-choice';

/** The webview, and the one feed that it shows. Closing it stops the sampling. */
export class Panel {
  readonly #view: WebviewPanel;
  readonly #cause: CauseLink;
  #feed: Feed | undefined;
  #choice = new StreamChoice();
  #isClosed = false;

  constructor(
    private readonly services: Services,
    private readonly audits: Audits,
    onClose: () => void,
  ) {
    const { extensionUri } = services.context;
    const dist = Uri.joinPath(extensionUri, 'dist');
    const options = {
      enableScripts: true,
      enableForms: false,
      retainContextWhenHidden: true,
      localResourceRoots: [dist],
    };
    this.#view = window.createWebviewPanel('replint.panel', 'Replint', ViewColumn.Active, options);
    this.#cause = new CauseLink(services, () => this.update());
    const { webview } = this.#view;
    const address = (file: string): string => webview.asWebviewUri(Uri.joinPath(dist, file)).toString();
    webview.html = panelPage(webview.cspSource, address('panel.js'), address('panel.css'));

    const listeners: Disposable[] = [
      webview.onDidReceiveMessage((request: PanelRequest) => reportErrors(() => this.#answer(request))),
      this.#view.onDidChangeViewState(() => this.update()),
      workspace.onDidGrantWorkspaceTrust(() => this.update()),
      workspace.onDidSaveTextDocument(() => this.#cause.forget()),
      this.#view.onDidDispose(() => {
        this.#isClosed = true;
        for (const listener of listeners) listener.dispose();
        this.show(undefined);
        services.status.show(undefined);
        onClose();
      }),
    ];
  }

  reveal(): void {
    this.#view.reveal();
  }

  close(): void {
    this.#view.dispose();
  }

  async watch(connection: SavedConnection): Promise<void> {
    const current = this.#watching(connection.id);
    if (!current || current.mode === 'failed') await this.#connect(connection);
    else if (current.mode === 'paused') current.resume();
  }

  show(feed: Feed | undefined): void {
    if (this.#feed instanceof LiveFeed) void this.#feed.stop();
    this.#feed = feed;
    this.#choice = new StreamChoice();
    this.update();
  }

  async followEdit(connection: SavedConnection, isOnlyRenamed: boolean): Promise<void> {
    const current = this.#watching(connection.id);
    if (current && isOnlyRenamed) current.connection = connection;
    else if (current?.mode === 'paused') this.show(undefined);
    else if (current) await this.#connect(connection);
    this.update();
  }

  followRemoval(id: string): void {
    if (this.#watching(id)) this.show(undefined);
    else this.update();
  }

  update(): void {
    if (this.#isClosed) return;
    const watching = this.#feed && this.#stateOf(this.#feed);
    this.#view.title = watching ? `Replint: ${watching.title}` : 'Replint';
    this.services.status.show(watching);
    if (this.#view.visible) void this.#view.webview.postMessage(watching ?? this.#welcome());
  }

  async #connect(connection: SavedConnection): Promise<void> {
    const targets = await targetsToConnect(this.services, connection);
    if (this.#isClosed) return;
    const feed = new LiveFeed(connection, targets, () => this.update());
    this.show(feed);
    await feed.start();
  }

  #watching(id: string): LiveFeed | undefined {
    return this.#feed instanceof LiveFeed && this.#feed.connection.id === id ? this.#feed : undefined;
  }

  #shownStream(): Diagnosis | undefined {
    return this.#choice.among(this.#feed?.tick?.streams ?? []);
  }

  #welcome(): Welcome {
    const connections = this.services.saved.list().map(({ id, name }) => ({ id, name }));
    return { kind: 'welcome', isTrusted: workspace.isTrusted, connections };
  }

  #stateOf(feed: Feed): Watching {
    const { title, mode, tick, servers, moments } = feed;
    const diagnosis = this.#shownStream();
    const isLive = feed instanceof LiveFeed;
    return {
      kind: 'watching',
      title,
      mode,
      time: tick?.time,
      position: isLive ? undefined : { index: feed.index, count: moments.length },
      servers,
      notices: tick?.notices ?? [],
      streams: (tick?.streams ?? []).map(({ key, slot, subscription, verdict, severity, figures: { lagBytes } }) => {
        return { key, slot, subscription, verdict, severity, lagBytes };
      }),
      chosen: diagnosis && { diagnosis, series: seriesOf(moments, diagnosis.key), cause: this.#cause.of(diagnosis) },
      audit: isLive ? this.audits.stateOf(feed.connection.id, diagnosis) : undefined,
    };
  }

  #answer(request: PanelRequest): unknown {
    const feed = this.#feed;
    const live = feed instanceof LiveFeed ? feed : undefined;
    const stream = this.#shownStream();
    switch (request.type) {
      case 'command':
        return commands.executeCommand(`replint.${request.name}`, live?.connection);
      case 'watch': {
        const connection = this.services.saved.find(request.id);
        return connection && this.watch(connection);
      }
      case 'pause':
        return live?.pause();
      case 'resume':
        return live && this.watch(live.connection);
      case 'copy':
        return env.clipboard.writeText(request.text);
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
        return stream && planSplit(this.services, stream, live && (() => this.audits.freshDocument(live.connection)));
      case 'choose':
        this.#choice.choose(request.key);
        break;
      case 'seek':
        if (feed?.mode === 'recording') feed.index = request.index;
        break;
      case 'ready':
        break;
    }
    this.update();
    return undefined;
  }
}
