import type { ExtensionContext } from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import { activateLive } from './live';

export function activate(context: ExtensionContext): void {
  const client = new LanguageClient(
    'replint',
    'Replint',
    { module: context.asAbsolutePath('dist/server.js'), transport: TransportKind.stdio },
    { documentSelector: ['sql', 'postgres', 'pgsql'] },
  );
  context.subscriptions.push(client);
  activateLive(context, async () => {
    await client.start();
    return client;
  });
}
