import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import {
  type ClientCapabilities,
  type CodeAction,
  createMessageConnection,
  type Diagnostic,
  type InitializeParams,
  type InitializeResult,
  type PublishDiagnosticsParams,
  type Range,
  type TextEdit,
} from 'vscode-languageserver-protocol/node';
import { TextDocument } from 'vscode-languageserver-textdocument';

/** What VS Code says that it can do, as far as the server asks. */
export const FULL_CLIENT: ClientCapabilities = {
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeConfiguration: { dynamicRegistration: true },
    didChangeWatchedFiles: { dynamicRegistration: true },
    workspaceEdit: { documentChanges: true, resourceOperations: ['create'] },
    codeLens: { refreshSupport: true },
  },
  textDocument: {
    completion: { completionItem: { snippetSupport: true } },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
  },
  window: { showDocument: { support: true } },
};

/** Speaks LSP to the built server, about a temporary folder. A name is a path in that folder, or a URI. */
export class Client {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'replint-lsp-')));
  readonly process;
  readonly connection;
  readonly published: PublishDiagnosticsParams[] = [];
  /** The server's other requests and notifications. */
  readonly received: { method: string; params: unknown }[] = [];
  /** How to answer the server's requests, by method. */
  readonly answers: Record<string, unknown> = { 'workspace/configuration': [null] };
  capabilities: InitializeResult['capabilities'] = {};
  readonly #documents = new Map<string, TextDocument>();
  readonly #outgoing = new PassThrough();
  #version = 0;

  private constructor(command: string[]) {
    this.process = spawn(process.execPath, command, { cwd: this.folder, stdio: ['pipe', 'pipe', 'inherit'] });
    this.connection = createMessageConnection(this.process.stdout, this.#outgoing);
    this.#outgoing.pipe(this.process.stdin);
    this.connection.onNotification((method, params) => {
      if (method === 'textDocument/publishDiagnostics') this.published.push(params as PublishDiagnosticsParams);
      else this.received.push({ method, params });
    });
    this.connection.onRequest((method, params) => {
      this.received.push({ method, params });
      return this.answers[method] ?? null;
    });
    this.connection.listen();
  }

  /** The server stops when the test ends. */
  static async start(
    files: Record<string, string>,
    params: (client: Client) => Partial<InitializeParams> = () => ({}),
    cli = resolve('dist/cli.js'),
  ): Promise<Client> {
    const client = new Client([cli, 'lsp', '--stdio']);
    onTestFinished(async () => {
      // An answer to the server may still be on its way. A write that the exit cuts off would fail the whole run.
      client.#outgoing.unpipe();
      client.connection.dispose();
      if (client.process.kill()) await once(client.process, 'exit');
      rmSync(client.folder, { recursive: true });
    });
    for (const [name, text] of Object.entries(files)) client.write(name, text);
    const defaults = { processId: process.pid, rootUri: client.uri(''), capabilities: FULL_CLIENT };
    const answer = await client.connection.sendRequest<InitializeResult>('initialize', {
      ...defaults,
      ...params(client),
    });
    client.capabilities = answer.capabilities;
    await client.connection.sendNotification('initialized', {});
    return client;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  uri(name: string): string {
    return /^[a-z-]+:/.test(name) ? name : pathToFileURL(this.path(name)).href;
  }

  write(name: string, text: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text);
  }

  text(name: string): string {
    return this.#document(name).getText();
  }

  open(name: string, text = this.text(name), languageId = 'sql'): void {
    const uri = this.uri(name);
    this.#documents.set(uri, TextDocument.create(uri, languageId, 0, text));
    this.notify('textDocument/didOpen', { textDocument: { uri, languageId, version: ++this.#version, text } });
  }

  close(name: string): void {
    this.#documents.delete(this.uri(name));
    this.notify('textDocument/didClose', { textDocument: { uri: this.uri(name) } });
  }

  /** Types over the first `old` in an open document. */
  replace(name: string, old: string, text: string): void {
    this.edit(name, [{ range: this.rangeOf(name, old), newText: text }]);
  }

  edit(name: string, edits: TextEdit[]): void {
    const document = this.#document(name);
    const contentChanges = edits
      .toSorted((a, b) => document.offsetAt(b.range.start) - document.offsetAt(a.range.start))
      .map(({ range, newText }) => ({ range, text: newText }));
    TextDocument.update(document, contentChanges, 0);
    const textDocument = { uri: document.uri, version: ++this.#version };
    this.notify('textDocument/didChange', { textDocument, contentChanges });
  }

  /** Reports what happened on disk, as an editor's watcher would. */
  report(type: 'created' | 'changed' | 'deleted', name: string): void {
    const changes = [{ uri: this.uri(name), type: { created: 1, changed: 2, deleted: 3 }[type] }];
    this.notify('workspace/didChangeWatchedFiles', { changes });
  }

  notify(method: string, params: object): void {
    void this.connection.sendNotification(method, params);
  }

  rangeOf(name: string, part: string): Range {
    const document = this.#document(name);
    const start = document.getText().indexOf(part);
    if (start < 0) throw new Error(`${name} does not hold ${part}`);
    return { start: document.positionAt(start), end: document.positionAt(start + part.length) };
  }

  /** Sends `textDocument/METHOD` with the cursor at the start, or the end, of the first `part`. */
  at<Result>(method: string, name: string, part: string, edge: 'start' | 'end' = 'start'): Promise<Result> {
    const position = this.rangeOf(name, part)[edge];
    const params = { textDocument: { uri: this.uri(name) }, position, context: { includeDeclaration: true } };
    return this.connection.sendRequest(`textDocument/${method}`, params);
  }

  actions(name: string, part: string, only?: string[]): Promise<CodeAction[]> {
    const params = { textDocument: { uri: this.uri(name) }, range: this.rangeOf(name, part) };
    return this.connection.sendRequest('textDocument/codeAction', { ...params, context: { diagnostics: [], only } });
  }

  /** Waits until the server has published all that follows from what it was told. */
  async settle(): Promise<void> {
    const uri = `untitled:barrier-${this.#version}`;
    this.open(uri, '');
    do await this.connection.sendRequest('workspace/symbol', { query: 'barrier' });
    while (!this.published.some((each) => each.uri === uri));
    await this.connection.sendRequest('workspace/symbol', { query: 'barrier' });
    this.close(uri);
  }

  async diagnostics(name: string): Promise<Diagnostic[]> {
    await this.settle();
    const isSame = (uri: string) => decodeURIComponent(uri) === decodeURIComponent(this.uri(name));
    return this.published.findLast(({ uri }) => isSame(uri))?.diagnostics ?? [];
  }

  /** The rules of a file's errors and warnings. */
  async rules(name: string): Promise<unknown[]> {
    return (await this.diagnostics(name)).filter(({ severity = 0 }) => severity <= 2).map(({ code }) => code);
  }

  paramsOf(method: string): unknown[] {
    return this.received.filter((each) => each.method === method).map(({ params }) => params);
  }

  #document(name: string): TextDocument {
    const uri = this.uri(name);
    return this.#documents.get(uri) ?? TextDocument.create(uri, 'sql', 0, readFileSync(fileURLToPath(uri), 'utf8'));
  }
}
