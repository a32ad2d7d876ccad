import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import type {
  CodeLens,
  CompletionItem,
  DocumentSymbol,
  Location,
  MarkupContent,
  Range,
  ShowDocumentParams,
  SymbolInformation,
  TextDocumentEdit,
} from 'vscode-languageserver-protocol';
import { LocateRequest, SplitRequest, type TreeNode, TreeRequest } from '../../server/src/ide/protocol';
import { Client } from './client';
import { ABS, BLOCKED, FIRST, KEYED, KEYLESS, PUBLISH, SECOND, SPLIT } from './sql';

const CLEAN = { [FIRST]: KEYED, [SECOND]: PUBLISH };
const AUDIT = 'replint-audit:/production.sql';
const plain = () => ({ capabilities: {} });

test('a hover is Markdown about the text that was typed just before', async () => {
  const client = await Client.start(CLEAN);
  client.open(SECOND);
  client.replace(SECOND, ';', ' WHERE (id > 0);');
  const { contents, range } = await client.at<{ contents: MarkupContent; range: Range }>('hover', SECOND, 'WHERE');
  expect(contents).toEqual({ kind: 'markdown', value: expect.stringContaining('UPDATE') });
  expect(range.start).toEqual(client.rangeOf(SECOND, 'WHERE').start);
  expect(await client.at('hover', 'db/001_tables.sql', 'numeric')).toBeNull();
});

test('completion replaces the half-typed word, best first', async () => {
  const client = await Client.start(CLEAN);
  client.open(SECOND, 'CREATE PUBLICATION p FOR TABLE ord');
  const items = await client.at<CompletionItem[]>('completion', SECOND, 'ord', 'end');
  expect(items[0]).toMatchObject({
    label: 'orders',
    textEdit: { range: client.rangeOf(SECOND, 'ord'), newText: 'orders' },
  });
  expect(items.map(({ sortText }) => sortText)).toEqual(items.map(({ sortText }) => sortText).sort());
});

test('the list opens unasked only where a name or a value has begun, never where a line may end', async () => {
  const client = await Client.start(CLEAN);
  const opensAfter = async (sql: string) => {
    client.open(SECOND, sql);
    const triggerCharacter = sql.at(-1)!;
    const params = { textDocument: { uri: client.uri(SECOND) }, position: client.rangeOf(SECOND, sql).end };
    const context = { triggerKind: 2, triggerCharacter };
    const items = await client.connection.sendRequest<unknown[]>('textDocument/completion', { ...params, context });
    return client.capabilities.completionProvider!.triggerCharacters!.includes(triggerCharacter) && items.length > 0;
  };
  const FOR = 'CREATE PUBLICATION p FOR TABLE';
  const lineEnds = [`${FOR} `, `${FOR} orders,`, `${FOR} orders (`, `${FOR} orders WHERE (id -`, `${FOR} orders --`];
  for (const sql of [...lineEnds, "CREATE SUBSCRIPTION s CONNECTION 'host=a'"])
    expect(await opensAfter(sql), sql).toBe(false);
  for (const sql of [`${FOR} public.`, `${FOR} orders WITH (publish = '`, '-- replint-'])
    expect(await opensAfter(sql), sql).toBe(true);
});

test('snippets become plain text for a client without them', async () => {
  const snippetsFor = async (client: Client) => {
    client.open('untitled:a', 'pub');
    const items = await client.at<CompletionItem[]>('completion', 'untitled:a', 'pub', 'end');
    return items
      .filter(({ kind }) => kind === 15)
      .map(({ textEdit }) => textEdit?.newText)
      .join('\n');
  };
  expect(await snippetsFor(await Client.start({}))).toContain('${1');
  const text = await snippetsFor(await Client.start({}, plain));
  expect(text).toMatch(/CREATE PUBLICATION \w+/);
  expect(text).not.toMatch(/\$[{\d]/);
});

test('definition, references, symbols and lenses reach across files', async () => {
  const client = await Client.start(CLEAN);
  const created = { uri: client.uri(FIRST), range: client.rangeOf(FIRST, 'orders') };
  const listed = { uri: client.uri(SECOND), range: client.rangeOf(SECOND, 'orders') };
  expect(await client.at<Location[]>('definition', SECOND, 'orders')).toEqual([created]);
  expect(await client.at<Location[]>('references', FIRST, 'orders')).toEqual([created, listed]);
  expect(await client.at<DocumentSymbol[]>('documentSymbol', FIRST, '')).toMatchObject([
    { selectionRange: created.range },
  ]);
  const symbols = await client.connection.sendRequest<SymbolInformation[]>('workspace/symbol', { query: 'feed' });
  expect(symbols).toMatchObject([{ name: 'feed', location: { uri: client.uri(SECOND) } }]);
  const [{ command }] = await client.at<CodeLens[]>('codeLens', FIRST, '');
  expect(command?.title).toContain('feed');
  await client.connection.sendRequest('workspace/executeCommand', command);
  expect(client.paramsOf('window/showDocument')).toMatchObject([{ uri: client.uri(SECOND) }]);

  client.notify('workspace/didChangeConfiguration', { settings: { codeLens: false } });
  expect(await client.at('codeLens', FIRST, '')).toEqual([]);
});

test('a client without nested symbols gets flat ones', async () => {
  const client = await Client.start(CLEAN, plain);
  expect(await client.at('documentSymbol', SECOND, '')).toMatchObject([{ location: { uri: client.uri(SECOND) } }]);
});

test('the preferred fix is the cast, as a plain edit that clears the finding', async () => {
  const client = await Client.start({ [FIRST]: KEYED, [SECOND]: ABS }, plain);
  client.open(SECOND);
  const actions = await client.actions(SECOND, 'abs', ['quickfix']);
  const preferred = actions.filter(({ isPreferred }) => isPreferred);
  expect(preferred).toMatchObject([{ diagnostics: await client.diagnostics(SECOND) }]);
  expect(actions.filter(({ edit }) => !edit?.changes)).toEqual([]);
  client.edit(SECOND, preferred[0].edit!.changes![client.uri(SECOND)]);
  expect(client.text(SECOND)).toBe(ABS.replace('(id))', '(id)::bigint)'));
  expect(await client.rules(SECOND)).toEqual([]);
});

test('a finding can be silenced on its statement', async () => {
  const client = await Client.start(BLOCKED);
  client.open(SECOND);
  const actions = await client.actions(SECOND, 'orders');
  const edits = actions.map(({ edit }) => edit?.changes?.[client.uri(SECOND)]);
  client.edit(
    SECOND,
    edits.find((each) => each?.[0].newText.includes('replint-ignore '))!,
  );
  expect(await client.rules(SECOND)).toEqual([]);
});

test('fix-all answers to the kinds that run on save, and to no others', async () => {
  const client = await Client.start({ [FIRST]: KEYED, [SECOND]: SPLIT });
  client.open(SECOND);
  expect(await client.actions(SECOND, '', ['source.fixAll.eslint'])).toEqual([]);
  const actions = await client.actions(SECOND, '', ['source.fixAll']);
  expect(actions).toMatchObject([{ kind: 'source.fixAll.replint' }]);
  client.edit(SECOND, actions[0].edit!.changes![client.uri(SECOND)]);
  expect(client.text(SECOND)).toBe(SPLIT.replaceAll('(id))', '(id)::bigint)'));
});

test('a fix as a new migration creates the next file, which clears the finding', async () => {
  const client = await Client.start({ [FIRST]: KEYED, [SECOND]: ABS });
  const action = (await client.actions(SECOND, 'abs')).find(({ edit }) => edit?.documentChanges);
  const [create, fill] = action!.edit!.documentChanges!;
  expect(create).toEqual({ kind: 'create', uri: expect.stringMatching(/\/db\/003_\w+\.sql$/) });
  const { textDocument, edits } = fill as TextDocumentEdit;
  client.open(textDocument.uri, '');
  client.edit(textDocument.uri, edits);
  expect([await client.rules(SECOND), await client.rules(textDocument.uri)]).toEqual([[], []]);
});

test("a new migration replaces the text of its tool's journal, and opens the file with the SQL", async () => {
  const entries = ['0000_tables', '0001_publish'].map((tag, idx) => ({ idx, version: '7', when: idx, tag }));
  const journal = 'drizzle/meta/_journal.json';
  const client = await Client.start({
    'drizzle/0000_tables.sql': KEYED,
    'drizzle/0001_publish.sql': ABS,
    [journal]: JSON.stringify({ version: '7', dialect: 'postgresql', entries }, null, 2),
  });
  const action = (await client.actions('drizzle/0001_publish.sql', 'abs')).find(({ edit }) => edit?.documentChanges)!;
  const changes = action.edit!.documentChanges!;
  expect(changes).not.toContainEqual({ kind: 'create', uri: client.uri(journal) });
  client.open(journal);
  const ofJournal = (changes as TextDocumentEdit[]).find((each) => each.textDocument?.uri === client.uri(journal));
  client.edit(journal, ofJournal!.edits);
  expect(JSON.parse(client.text(journal)).entries).toHaveLength(3);
  expect(action.command!.arguments).toMatchObject([[{ uri: expect.stringMatching(/0002_\w+\.sql$/) }]]);
});

test('a pulled catalog is a script of its own, which nothing edits', async () => {
  const client = await Client.start(CLEAN);
  client.open(AUDIT, `-- replint-snapshot\n${KEYED}${ABS}`);
  expect(await client.rules(AUDIT)).toEqual(['filter-abs-overflow']);
  expect(await client.at('hover', AUDIT, 'WHERE')).not.toBeNull();
  expect(await client.actions(AUDIT, 'abs', ['quickfix', 'source.fixAll'])).toEqual([]);
});

test("a fix's steps open as a script in an editor that has no page for them", async () => {
  const client = await Client.start({ [FIRST]: KEYED, [SECOND]: ABS });
  const action = (await client.actions(SECOND, 'abs')).find(({ title }) => title.startsWith('Show the steps'));
  await client.connection.sendRequest('workspace/executeCommand', action!.command);
  expect(takeScript(client)).toMatch(/^-- Step 1 of \d+: run on publisher.*^ALTER PUBLICATION sample .*::bigint/ms);
});

test('the split refactoring asks for the ways and opens the script', async () => {
  const client = await Client.start(CLEAN);
  const [{ command }] = await client.actions(SECOND, 'orders', ['refactor']);
  client.answers['window/showMessageRequest'] = { title: '8' };
  await client.connection.sendRequest('workspace/executeCommand', command);
  expect(takeScript(client)).toContain('over 8 subscriptions');
});

test('replint/split plans on the document that it is given, or refuses with a reason', async () => {
  const client = await Client.start(BLOCKED);
  client.open(AUDIT, `-- replint-snapshot\n${KEYED}${PUBLISH}`);
  const split = (uri: string) => client.connection.sendRequest(SplitRequest, { table: 'public.orders', ways: 2, uri });
  expect(await split(AUDIT)).toMatchObject({ sql: expect.stringContaining('CREATE SUBSCRIPTION') });
  expect(await split(client.uri(FIRST))).toEqual({ refusal: expect.stringContaining('orders') });
});

test('replint/locate finds the statement behind a verdict', async () => {
  const client = await Client.start({ [FIRST]: `${KEYLESS}ALTER TABLE orders REPLICA IDENTITY FULL;`, [SECOND]: ABS });
  const locate = (kind: 'identity' | 'filter', table = 'orders') =>
    client.connection.sendRequest(LocateRequest, { kind, schema: 'public', table });
  expect(await locate('identity')).toMatchObject({ uri: client.uri(FIRST), range: { start: { line: 1 } } });
  expect(await locate('filter')).toMatchObject({ uri: client.uri(SECOND) });
  expect(await locate('filter', 'other')).toBeNull();
});

test('the tree has locations, and is called stale once for each time that it is read', async () => {
  const client = await Client.start(BLOCKED);
  client.open(FIRST);
  await client.settle();
  const flatten = (nodes: TreeNode[]): TreeNode[] => nodes.flatMap((node) => [node, ...flatten(node.children)]);
  const nodes = flatten(await client.connection.sendRequest(TreeRequest));
  expect(nodes.find(({ kind }) => kind === 'publication')).toMatchObject({
    label: 'feed',
    severity: 'error',
    location: { uri: client.uri(SECOND) },
  });
  for (const column of ['total', 'numeric']) {
    const refreshes = client.paramsOf('workspace/codeLens/refresh').length;
    client.replace(FIRST, column, 'text');
    await expect
      .poll(() => client.paramsOf('workspace/codeLens/refresh').length, { timeout: 20_000 })
      .toBeGreaterThan(refreshes);
  }
  expect(client.paramsOf('replint/treeChanged')).toHaveLength(1);
});

/** The text of the file that the server asked to show. */
function takeScript(client: Client): string {
  const [{ uri }] = client.paramsOf('window/showDocument') as ShowDocumentParams[];
  const text = readFileSync(new URL(uri), 'utf8');
  rmSync(new URL('.', uri), { recursive: true });
  return text;
}
