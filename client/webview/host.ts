import type { PanelRequest } from '../src/panel/messages';

declare function acquireVsCodeApi(): { postMessage(message: PanelRequest): void };

const host = acquireVsCodeApi();

export function send(request: PanelRequest): void {
  host.postMessage(request);
}
