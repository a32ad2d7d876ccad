import { isDeepStrictEqual } from 'node:util';
import { commands, type Uri } from 'vscode';
import type { Runbook } from '../../../server/src/api/diagnosis';
import { PageView } from './page-view';
import { newTab } from './tabs';

/** Shows each runbook in a tab of its own, since someone may be halfway through the steps of an earlier one. */
export class RunbookTabs {
  readonly #shown = new Map<PageView, Runbook>();
  /** The pages whose button is at work, such as "Check Again". Its result takes their place. */
  readonly #acting = new Set<PageView>();

  constructor(private readonly extension: Uri) {}

  show(runbook: Runbook): void {
    const isReplaced = ([view, shown]: [PageView, Runbook]): boolean =>
      this.#acting.has(view) ? shown.title === runbook.title : isDeepStrictEqual(shown, runbook);
    const view = [...this.#shown].find(isReplaced)?.[0] ?? this.#create(runbook);
    this.#shown.set(view, runbook);
    view.tab.reveal();
    view.update();
  }

  dispose(): void {
    for (const { tab } of [...this.#shown.keys()]) tab.dispose();
  }

  #create(first: Runbook): PageView {
    const view: PageView = new PageView(newTab('replint.runbook', first.title), this.extension, {
      state: () => ({ kind: 'runbook', ...(this.#shown.get(view) ?? first) }),
      answer: () => this.#act(view),
    });
    view.tab.onDidDispose(() => this.#shown.delete(view));
    return view;
  }

  async #act(view: PageView): Promise<void> {
    const action = this.#shown.get(view)?.action;
    if (!action) return;
    this.#acting.add(view);
    try {
      await commands.executeCommand(action.command, ...action.arguments);
    } finally {
      this.#acting.delete(view);
    }
  }
}
