import { createConnection } from 'vscode-languageserver/node';
import { loadParser } from '../sql/parser';
import { CAPABILITIES } from './capabilities';
import { Server } from './server';
import { version } from '../../../package.json';

const connection = createConnection(process.stdin, process.stdout);

connection.onInitialize(async (params) => {
  await loadParser();
  new Server(connection, params).listen();
  return { capabilities: CAPABILITIES, serverInfo: { name: 'replint', version } };
});

connection.listen();
