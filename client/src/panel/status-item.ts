import { StatusBarAlignment, ThemeColor, window } from 'vscode';
import { statusOf, type Watch } from './status';

/** Opens the panel, and keeps its worst verdict in sight while another tab covers it. */
export class StatusItem {
  readonly #item = window.createStatusBarItem('replint.live', StatusBarAlignment.Left);

  constructor() {
    this.#item.name = 'Replint Live Panel';
    this.#item.command = 'replint.openPanel';
    this.show(undefined);
    this.#item.show();
  }

  show(state: Watch | undefined): void {
    const { text, alarm } = statusOf(state);
    this.#item.text = text;
    this.#item.tooltip = state ? `Show ${state.title} in the live panel` : 'Open the live panel';
    this.#item.backgroundColor = alarm && new ThemeColor(`statusBarItem.${alarm}Background`);
  }

  dispose(): void {
    this.#item.dispose();
  }
}
