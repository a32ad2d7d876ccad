import { ProgressLocation, window } from 'vscode';
import type { PairOptions } from '../../../server/src/api/live';
import { projectConfig, projectSettings } from '../audit/project';
import { plainText } from '../plain-text';

/** Runs work on servers under a progress bar with Cancel. Undefined if the work has nothing to show after that. */
export async function withCancel<Result>(
  title: string,
  work: (options: PairOptions) => Promise<Result>,
): Promise<Result | undefined> {
  const options = { location: ProgressLocation.Notification, title: plainText(title), cancellable: true };
  return window.withProgress(options, async (bar, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    let shownPercent = 0;
    const onProgress: PairOptions['onProgress'] = ({ message, done = 0, total }) => {
      // VS Code takes steps, and a bar cannot go back.
      const percent = total ? Math.max(shownPercent, (100 * done) / total) : shownPercent;
      bar.report({ message: plainText(message), increment: total ? percent - shownPercent : undefined });
      shownPercent = percent;
    };
    try {
      return await work({ config: projectConfig(), rules: projectSettings().rules, signal: abort.signal, onProgress });
    } catch (error) {
      if (abort.signal.aborted) return undefined;
      throw error;
    }
  });
}
