import type { ExtensionContext } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';

/** Registers everything that touches a running server. Nothing connects until the user asks. */
export function activateLive(context: ExtensionContext, startClient: () => Promise<LanguageClient>): void {
  void [context, startClient];
}
