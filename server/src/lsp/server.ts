import {
  type ClientCapabilities,
  CodeLensRefreshRequest,
  type Connection,
  DidChangeConfigurationNotification,
  DidChangeWatchedFilesNotification,
  DidChangeWorkspaceFoldersNotification,
  type InitializeParams,
  MessageType,
  ShowMessageNotification,
  TextDocuments,
} from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { DriftRequest, PlanRequest, SplitRequest, TreeChangedNotification, TreeRequest } from '../ide/protocol';
import { type EditorSettings, readSettings } from '../ide/settings';
import { tree } from '../ide/tree';
import type { Failure } from '../review/finding';
import { type Review, Workspace } from '../review/workspace';
import { serveActions } from './actions';
import { Addresses } from './addresses';
import { serveCommands } from './commands';
import { serveCompletion } from './completion';
import type { RequestContext } from './context';
import { plan } from './deploy';
import { DiagnosticPublisher } from './diagnostics';
import { drift } from './drift';
import { serveReading } from './reading';
import { Sources } from './sources';
import { split } from './split';
import { treeNodesOf } from './tree';
import { FolderWatcher } from './watcher';

/** The tree and the lenses wait for a pause in the typing. */
const PAUSE_MS = 400;

/** Hears of every change, and keeps the client's diagnostics, tree and lenses up to date. */
export class Server implements RequestContext {
  readonly client: ClientCapabilities;
  readonly addresses = new Addresses();
  settings: EditorSettings = {};

  readonly #workspace = new Workspace();
  readonly #sources: Sources;
  readonly #publisher: DiagnosticPublisher;
  /** The versions of the documents that were edited since diagnostics were last published, by path. */
  readonly #edited = new Map<string, number>();
  readonly #shownFaults = new Set<string>();
  /** The grammars that migrations in code wait for. */
  readonly #loading = new Set<Promise<void>>();
  #published: Review | undefined;
  #publishTimer: NodeJS.Timeout | undefined;
  #refreshTimer: NodeJS.Timeout | undefined;
  /** The review that the client's tree shows, until the client is told that it is out of date. */
  #shownInTree: Review | undefined;
  /** Counts the client's reports of new settings, so that a late answer does not undo one. */
  #settingsNews = 0;

  constructor(
    readonly connection: Connection,
    private readonly params: InitializeParams,
  ) {
    this.client = params.capabilities;
    this.#publisher = new DiagnosticPublisher(connection, this.addresses);
    const watcher = new FolderWatcher(
      (path) => this.changedOnDisk(path),
      ({ message }) => connection.console.warn(`Cannot watch for changes: ${message}`),
    );
    this.#sources = new Sources(this.#workspace, watcher, watchesRoots(params));
  }

  listen(): void {
    this.#followDocuments();
    this.#followDisk();
    this.#followSettings();
    this.connection.onInitialized(() => this.#register());
    serveReading(this);
    serveCompletion(this);
    serveActions(this);
    serveCommands(this);
    const onceReady =
      <Params, Result>(answer: (params: Params) => Result) =>
      async (params: Params): Promise<Result> => {
        await this.whenReady();
        return answer(params);
      };
    this.connection.onRequest(
      SplitRequest,
      onceReady(({ ways, ...subject }) => split(this, subject, ways)),
    );
    this.connection.onRequest(
      PlanRequest,
      onceReady(({ uri }) => plan(this, uri)),
    );
    this.connection.onRequest(
      DriftRequest,
      onceReady((params) => drift(this, params)),
    );
    this.connection.onRequest(TreeRequest, async () => {
      await this.whenReady();
      this.#shownInTree = this.review();
      return treeNodesOf(tree(this.#shownInTree), this.addresses);
    });
  }

  review(): Review {
    this.#update();
    return this.#workspace.review();
  }

  async whenReady(): Promise<void> {
    this.#update();
    while (this.#loading.size > 0) {
      await Promise.all(this.#loading);
      this.#update();
    }
  }

  failures(): Failure[] {
    const { failures } = this.review();
    return [...this.#sources.failures(), ...failures];
  }

  #update(): void {
    this.#sources.update();
    const loading: Promise<void> | undefined = this.#workspace
      .prepare()
      ?.catch(this.#log)
      .then(() => {
        if (loading) this.#loading.delete(loading);
        this.#publishSoon();
      });
    if (loading) this.#loading.add(loading);
  }

  #followDocuments(): void {
    const documents = new TextDocuments(TextDocument);
    documents.onDidChangeContent(({ document }) => {
      const path = this.addresses.adopt(document.uri);
      this.#sources.edit(path, document);
      this.#edited.set(path, document.version);
      this.#publishSoon();
    });
    documents.onDidSave(({ document }) => this.changedOnDisk(this.addresses.pathOf(document.uri)));
    documents.onDidClose(({ document }) => {
      this.#sources.close(this.addresses.pathOf(document.uri));
      this.#publishSoon();
    });
    documents.listen(this.connection);
  }

  #followDisk(): void {
    const { connection, addresses, params } = this;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Some clients send nothing else.
    const folders = params.workspaceFolders ?? (params.rootUri ? [{ uri: params.rootUri }] : []);
    for (const { uri } of folders) this.#sources.addRoot(addresses.pathOf(uri));
    connection.onNotification(DidChangeWorkspaceFoldersNotification.type, ({ event: { added, removed } }) => {
      for (const { uri } of removed) this.#sources.removeRoot(addresses.pathOf(uri));
      for (const { uri } of added) this.#sources.addRoot(addresses.pathOf(uri));
      this.#publishSoon();
    });
    connection.onDidChangeWatchedFiles(({ changes }) => {
      for (const { uri } of changes) this.changedOnDisk(addresses.pathOf(uri));
    });
  }

  #followSettings(): void {
    this.#configure(undefined);
    this.connection.onDidChangeConfiguration(({ settings }: { settings: unknown }) => {
      this.#settingsNews++;
      if (settings && Object.keys(settings).length > 0) this.#configure(settings);
      else this.#askForSettings();
    });
  }

  #register(): void {
    const { client } = this.connection;
    if (watchesRoots(this.params)) {
      // A narrower pattern would miss a folder that is renamed or deleted.
      client.register(DidChangeWatchedFilesNotification.type, { watchers: [{ globPattern: '**/*' }] }).then(() => {
        this.#sources.catchUp();
        this.#publishSoon();
      }, this.#log);
    }
    if (this.client.workspace?.didChangeConfiguration?.dynamicRegistration) {
      client.register(DidChangeConfigurationNotification.type, { section: 'replint' }).catch(this.#log);
    }
    this.#askForSettings();
    this.#publishSoon();
  }

  #askForSettings(): void {
    if (!this.client.workspace?.configuration) return;
    const asked = this.#settingsNews;
    this.connection.workspace.getConfiguration('replint').then((settings) => {
      if (asked === this.#settingsNews) this.#configure(settings);
    }, this.#log);
  }

  #configure(latest: unknown): void {
    const { settings, faults } = readSettings(this.params.initializationOptions, latest);
    for (const message of faults.filter((fault) => !this.#shownFaults.has(fault))) {
      this.#shownFaults.add(message);
      void this.connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Warning, message });
    }
    if (JSON.stringify(settings) === JSON.stringify(this.settings)) return;
    this.settings = settings;
    this.#workspace.configure(settings);
    if (this.#published) this.#publishSoon();
  }

  changedOnDisk(path: string): void {
    if (this.#sources.changedOnDisk(path)) this.#publishSoon();
  }

  /** Waits only for the messages that have arrived already, so that a burst of edits costs one review. */
  #publishSoon(): void {
    clearTimeout(this.#publishTimer);
    this.#publishTimer = setTimeout(() => {
      try {
        this.#publish();
      } catch (error) {
        this.#log(error);
      }
    });
  }

  #publish(): void {
    this.#update();
    if (this.#loading.size > 0) return;
    const review = this.review();
    this.#publisher.publish(review.findings, this.failures(), this.#edited);
    this.#edited.clear();
    if (review === this.#published) return;
    if (!this.#published) this.connection.console.info(`Files read at the start: ${this.#workspace.paths().length}.`);
    this.#published = review;
    clearTimeout(this.#refreshTimer);
    this.#refreshTimer = setTimeout(() => this.#refreshViews(), PAUSE_MS);
  }

  #refreshViews(): void {
    // VS Code leaves a node empty if a refresh arrives while it is filling the tree.
    if (this.#shownInTree && this.#shownInTree !== this.review()) {
      this.#shownInTree = undefined;
      void this.connection.sendNotification(TreeChangedNotification);
    }
    if (this.client.workspace?.codeLens?.refreshSupport) {
      this.connection.sendRequest(CodeLensRefreshRequest.type).catch(this.#log);
    }
  }

  readonly #log = (error: unknown): void => {
    this.connection.console.error(error instanceof Error ? (error.stack ?? error.message) : String(error));
  };
}

function watchesRoots({ capabilities, clientInfo }: InitializeParams): boolean {
  // Helix accepts a watcher, but reports only the files that it writes itself.
  return clientInfo?.name !== 'helix' && capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration === true;
}
