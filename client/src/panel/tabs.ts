import { ViewColumn, type WebviewPanel, window } from 'vscode';

/** The custom editor that package.json declares for recordings. */
export const RECORDING_EDITOR = 'replint.recording';

export const TAB_OPTIONS = { retainContextWhenHidden: true, enableFindWidget: true };

export function newTab(viewType: string, title: string): WebviewPanel {
  return window.createWebviewPanel(viewType, title, ViewColumn.Active, TAB_OPTIONS);
}
