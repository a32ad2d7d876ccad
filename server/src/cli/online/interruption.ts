/** Aborts at Ctrl+C, and when the process is told to end or its terminal closes, so that a command can still report. */
export function interruption(reason?: Error): AbortSignal {
  const controller = new AbortController();
  // Not `once`: npx passes the terminal's signal on, so it can arrive twice.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort(reason));
  return controller.signal;
}
