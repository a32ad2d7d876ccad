import { env, Uri, type WebviewPanel } from 'vscode';
import { openSql } from '../open';
import { reportErrors } from '../report-errors';
import type { CommonRequest, PageRequest, PageState } from './messages';
import { panelPage } from './page';

/** Whoever has a page supplies its state, and answers what only that kind of page asks. */
export interface PageOwner {
  state(): PageState;
  answer(request: Exclude<PageRequest, CommonRequest>): unknown;
}

/** Replint's page in a tab. */
export class PageView {
  #isClosed = false;

  constructor(
    readonly tab: WebviewPanel,
    extension: Uri,
    private readonly owner: PageOwner,
  ) {
    const { webview } = tab;
    const dist = Uri.joinPath(extension, 'dist');
    const address = (file: string): string => webview.asWebviewUri(Uri.joinPath(dist, file)).toString();
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    webview.html = panelPage(webview.cspSource, address('panel.js'), address('panel.css'));
    webview.onDidReceiveMessage((request: PageRequest) => reportErrors(() => this.#answer(request)));
    tab.onDidChangeViewState(() => this.update());
    tab.onDidDispose(() => (this.#isClosed = true));
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  update(): void {
    if (!this.#isClosed && this.tab.visible) void this.tab.webview.postMessage(this.owner.state());
  }

  #answer(request: PageRequest): unknown {
    switch (request.type) {
      case 'ready': {
        this.update();
        return;
      }
      case 'copy':
        return env.clipboard.writeText(request.text);
      case 'openScript':
        return openSql(request.script);
      default:
        return this.owner.answer(request);
    }
  }
}
