import { existsSync } from 'node:fs';
import { commands, EventEmitter, type LogOutputChannel, type TextDocument, workspace } from 'vscode';
import {
  DidChangeWatchedFilesNotification,
  FileChangeType,
  type ExecuteCommandSignature,
  LanguageClient,
  type Location,
  type Position,
  State,
  TransportKind,
} from 'vscode-languageclient/node';
import type { Runbook } from '../../../server/src/api/diagnosis';
import { COMMANDS, type SplitSubject, TreeChangedNotification } from '../../../server/src/api/language';
import { openSql, showLocations } from '../open';
import type { RunbookTabs } from '../panel/runbook-tabs';
import { DATA_DOCUMENTS, MIGRATION_DOCUMENTS } from './documents';

/** The server's process, which starts when something first needs it. */
export class LanguageServer {
  readonly #client: LanguageClient;
  readonly #treeChanged = new EventEmitter<void>();
  readonly onDidChangeTree = this.#treeChanged.event;

  constructor(module: string, outputChannel: LogOutputChannel, runbooks: RunbookTabs) {
    this.#client = new LanguageClient(
      'replint',
      'Replint',
      { module, transport: TransportKind.stdio },
      {
        documentSelector: [...MIGRATION_DOCUMENTS, ...DATA_DOCUMENTS],
        outputChannel,
        initializationOptions: () => workspace.getConfiguration().get('replint'),
        middleware: {
          executeCommand: (command, args, next) => executeCommand(command, args, next, runbooks),
          didOpen: async (document, next) => {
            await next(document);
            await this.#reportIfDeleted(document);
          },
        },
      },
    );
    this.#client.onNotification(TreeChangedNotification, () => this.#treeChanged.fire());
    // A server that has restarted does not know that the view holds a tree.
    let starts = 0;
    this.#client.onDidChangeState(({ newState }) => {
      if (newState === State.Running && starts++ > 0) this.#treeChanged.fire();
    });
  }

  async start(): Promise<LanguageClient> {
    await this.#client.start();
    return this.#client;
  }

  async restart(): Promise<void> {
    await (this.#client.isRunning() ? this.#client.restart() : this.start());
  }

  async dispose(): Promise<void> {
    this.#treeChanged.dispose();
    await this.#client.dispose();
  }

  /** A server that starts later than a deletion would take the tab that is left for a new file. */
  async #reportIfDeleted({ uri, isDirty }: TextDocument): Promise<void> {
    if (uri.scheme !== 'file' || isDirty || existsSync(uri.fsPath)) return;
    await this.#client.sendNotification(DidChangeWatchedFilesNotification.type, {
      changes: [{ uri: uri.toString(), type: FileChangeType.Deleted }],
    });
  }
}

/** VS Code has better ways to carry out the server's commands than LSP has. */
function executeCommand(
  command: string,
  args: unknown[],
  next: ExecuteCommandSignature,
  runbooks: RunbookTabs,
): unknown {
  switch (command) {
    case COMMANDS.planSplit:
      return commands.executeCommand('replint.splitTable', { subject: args[0] as SplitSubject });
    case COMMANDS.openSql:
      return openSql(args[0] as string);
    case COMMANDS.showPlan:
      return commands.executeCommand('replint.planDeploy', args[0]);
    case COMMANDS.showSteps: {
      runbooks.show(args[0] as Runbook);
      return;
    }
    case COMMANDS.showLocations:
      return showLocations(args[0] as Location[], args[1] as Position | undefined);
    default:
      return next(command, args);
  }
}
