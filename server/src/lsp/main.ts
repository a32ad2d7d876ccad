import { setFlagsFromString } from 'node:v8';
import { createConnection } from 'vscode-languageserver/node';
import { loadParser } from '../sql/parser';
import { CAPABILITIES } from './capabilities';
import { Server } from './server';
import { version } from '../../../package.json';

// By default V8 lets the heap grow to four times what is alive, and keeps the memory it took to optimise the parser.
setFlagsFromString('--heap-growing-percent=20 --no-wasm-dynamic-tiering --no-wasm-tier-up');

const connection = createConnection(process.stdin, process.stdout);

connection.onInitialize(async (params) => {
  await loadParser();
  new Server(connection, params).listen();
  return { capabilities: CAPABILITIES, serverInfo: { name: 'replint', version } };
});

connection.listen();
