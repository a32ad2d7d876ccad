import type { PageRequest } from '../src/panel/messages';

declare function acquireVsCodeApi(): { postMessage(message: PageRequest): void };

const host = acquireVsCodeApi();

export function send(request: PageRequest): void {
  host.postMessage(request);
}
