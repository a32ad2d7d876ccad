import {
  type CompletionItem,
  CompletionItemKind,
  CompletionTriggerKind,
  InsertTextFormat,
  MarkupKind,
} from 'vscode-languageserver/node';
import { complete, isTriggered } from '../ide/completion';
import type { Completion } from '../ide/results';
import { rangeOf } from './addresses';
import { offsetOf, type RequestContext } from './context';

const KINDS: Record<Completion['kind'], CompletionItemKind> = {
  table: CompletionItemKind.Struct,
  column: CompletionItemKind.Field,
  index: CompletionItemKind.Reference,
  publication: CompletionItemKind.Event,
  subscription: CompletionItemKind.Interface,
  schema: CompletionItemKind.Module,
  node: CompletionItemKind.Class,
  keyword: CompletionItemKind.Keyword,
  option: CompletionItemKind.Property,
  value: CompletionItemKind.EnumMember,
  function: CompletionItemKind.Function,
  rule: CompletionItemKind.Constant,
  snippet: CompletionItemKind.Snippet,
};

export function serveCompletion(context: RequestContext): void {
  const takesSnippets = context.client.textDocument?.completion?.completionItem?.snippetSupport ?? false;

  context.connection.onCompletion(({ textDocument, position, context: cause }) => {
    const { review, path, offset } = offsetOf(context, textDocument.uri, position);
    if (cause?.triggerKind === CompletionTriggerKind.TriggerCharacter && !isTriggered(review, path, offset)) return [];
    return complete(review, path, offset).map(
      ({ label, kind, span, text, filterText, detail, documentation }, rank): CompletionItem => ({
        label,
        kind: KINDS[kind],
        detail,
        documentation: documentation && { kind: MarkupKind.Markdown, value: documentation },
        filterText,
        sortText: String(rank).padStart(6, '0'),
        insertTextFormat: kind === 'snippet' && takesSnippets ? InsertTextFormat.Snippet : InsertTextFormat.PlainText,
        textEdit: { range: rangeOf(span), newText: kind === 'snippet' && !takesSnippets ? withDefaults(text) : text },
      }),
    );
  });
}

/** A snippet as plain text, with each placeholder's default in its place. */
function withDefaults(snippet: string): string {
  const defaults = new Map<string | undefined, string>();
  return snippet.replace(
    /\\([$}\\])|\$(\d+)|\$\{(\d+)(?::([^}]*)|\|([^,|]*)[^}]*)?\}/g,
    (_, escaped?: string, bare?: string, braced?: string, text?: string, firstChoice?: string) => {
      const given = text ?? firstChoice;
      if (given !== undefined) defaults.set(braced, given);
      return escaped ?? defaults.get(bare ?? braced) ?? '';
    },
  );
}
