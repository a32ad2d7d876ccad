import { commands, type Uri } from 'vscode';
import type { Runbook } from '../../../server/src/api/diagnosis';
import { newTab, PageView } from './page-view';

/** Shows each runbook in a tab of its own, since someone may be halfway through the steps of an earlier one. */
export class RunbookTabs {
  readonly #views = new Map<string, PageView>();

  constructor(private readonly extension: Uri) {}

  show(runbook: Runbook): void {
    const key = JSON.stringify(runbook);
    const open = this.#views.get(key);
    if (open) return open.tab.reveal();
    const { action } = runbook;
    const view = new PageView(newTab('replint.runbook', runbook.title), this.extension, {
      state: () => ({ kind: 'runbook', ...runbook }),
      answer: ({ type }) => type === 'act' && action && commands.executeCommand(action.command, ...action.arguments),
    });
    this.#views.set(key, view);
    view.tab.onDidDispose(() => this.#views.delete(key));
  }

  dispose(): void {
    for (const { tab } of [...this.#views.values()]) tab.dispose();
  }
}
