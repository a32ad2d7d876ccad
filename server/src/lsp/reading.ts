import { type DocumentSymbol, MarkupKind, type SymbolInformation, SymbolKind } from 'vscode-languageserver/node';
import { hover } from '../ide/hover';
import { codeLenses } from '../ide/lenses';
import { locate } from '../ide/locate';
import { definition, references } from '../ide/navigation';
import { COMMANDS, LocateRequest } from '../ide/protocol';
import type { NamedObjectKind, SqlSymbol } from '../ide/results';
import { documentSymbols, workspaceSymbols } from '../ide/symbols';
import { DOCS_URI, rangeOf } from './addresses';
import { offsetOf, type RequestContext } from './context';
import { planLenses } from './deploy';

const SYMBOL_KINDS: Record<NamedObjectKind, SymbolKind> = {
  table: SymbolKind.Struct,
  column: SymbolKind.Field,
  index: SymbolKind.Key,
  publication: SymbolKind.Event,
  subscription: SymbolKind.Interface,
};

/** Hovers, lenses and the ways from one place to another. */
export function serveReading(context: RequestContext): void {
  const { connection, addresses, client } = context;

  connection.onHover(({ textDocument, position }) => {
    const { review, path, offset } = offsetOf(context, textDocument.uri, position);
    const found = hover(review, path, offset, DOCS_URI);
    return found && { range: rangeOf(found.span), contents: { kind: MarkupKind.Markdown, value: found.markdown } };
  });

  connection.onDefinition(({ textDocument, position }) => {
    const { review, path, offset } = offsetOf(context, textDocument.uri, position);
    return definition(review, path, offset).map((span) => addresses.locationOf(span));
  });

  connection.onReferences(({ textDocument, position, context: { includeDeclaration } }) => {
    const { review, path, offset } = offsetOf(context, textDocument.uri, position);
    return references(review, path, offset, includeDeclaration).map((span) => addresses.locationOf(span));
  });

  connection.onRequest(LocateRequest, (params) => {
    const span = locate(context.review(), params);
    return span ? addresses.locationOf(span) : null;
  });

  connection.onCodeLens(({ textDocument }) => {
    if (context.settings.codeLens === false) return [];
    const ofTables = codeLenses(context.review(), addresses.pathOf(textDocument.uri)).map(
      ({ span, title, targets }) => ({
        range: rangeOf(span),
        command: {
          title,
          command: COMMANDS.showLocations,
          arguments: [targets.map((each) => addresses.locationOf(each)), rangeOf(span).start],
        },
      }),
    );
    return [...planLenses(context, textDocument.uri), ...ofTables];
  });

  const flatSymbol = ({ name, kind, detail, nameSpan }: SqlSymbol): SymbolInformation => ({
    name,
    kind: SYMBOL_KINDS[kind],
    containerName: detail,
    location: addresses.locationOf(nameSpan),
  });

  connection.onDocumentSymbol(({ textDocument }) => {
    const symbols = documentSymbols(context.review(), addresses.pathOf(textDocument.uri));
    const takesTree = client.textDocument?.documentSymbol?.hierarchicalDocumentSymbolSupport;
    return takesTree ? symbols.map(nestedSymbol) : symbols.map(flatSymbol);
  });

  connection.onWorkspaceSymbol(({ query }) => workspaceSymbols(context.review(), query).map(flatSymbol));
}

function nestedSymbol({ name, kind, detail, span, nameSpan, children }: SqlSymbol): DocumentSymbol {
  return {
    name,
    kind: SYMBOL_KINDS[kind],
    detail,
    range: rangeOf(span),
    selectionRange: rangeOf(nameSpan),
    children: children.map(nestedSymbol),
  };
}
