import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import {
  createMessageConnection,
  type PublishDiagnosticsParams,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-languageserver/node';
import { CLI } from './measure';

const HAZARD = '\nCREATE PUBLICATION typed WITH (publish = upsert);\n';

/** The built language server on a folder, driven over stdio as an editor would. */
export async function startEditing(folder: string) {
  const server = spawn(process.execPath, [CLI, 'lsp', '--stdio'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const connection = createMessageConnection(
    new StreamMessageReader(server.stdout),
    new StreamMessageWriter(server.stdin),
  );
  let onDiagnostics: (params: PublishDiagnosticsParams) => void = () => {};
  connection.onNotification('textDocument/publishDiagnostics', (params: PublishDiagnosticsParams) =>
    onDiagnostics(params),
  );
  connection.listen();
  await connection.sendRequest('initialize', {
    processId: process.pid,
    rootUri: pathToFileURL(folder).href,
    capabilities: {},
  });
  await connection.sendNotification('initialized', {});

  const versions = new Map<string, number>();
  return {
    /** Types a mistake or takes it back, and gives the milliseconds until the diagnostics show that. */
    async edit(path: string): Promise<number> {
      const uri = pathToFileURL(path).href;
      const version = (versions.get(path) ?? 0) + 1;
      versions.set(path, version);
      const hasMistake = version % 2 === 1;
      const text = readFileSync(path, 'utf8') + (hasMistake ? HAZARD : '');
      const shown = new Promise<void>((resolve) => {
        onDiagnostics = (params) => {
          if (params.uri === uri && params.diagnostics.some(({ code }) => code === 'invalid-option') === hasMistake)
            resolve();
        };
      });
      const start = performance.now();
      if (version === 1)
        await connection.sendNotification('textDocument/didOpen', {
          textDocument: { uri, languageId: 'sql', version, text },
        });
      else
        await connection.sendNotification('textDocument/didChange', {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        });
      await shown;
      return performance.now() - start;
    },
    /** A request that needs every table, as an editor's outline or completion does. */
    askForSymbols: () => connection.sendRequest('workspace/symbol', { query: 'items_1' }),
    megabytes(field: 'VmHWM' | 'VmRSS'): number {
      return (
        Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1]) / 1024
      );
    },
    stop(): void {
      connection.dispose();
      server.kill();
    },
  };
}
