import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Command, Option } from 'commander';

export function addLspCommand(program: Command): void {
  program
    .command('lsp')
    .description('run the language server, for any editor')
    .option('--stdio', 'speak LSP on standard input and output (the default)')
    // Clients built on Microsoft's library add this flag, and the server's library reads it.
    .addOption(new Option('--clientProcessId <pid>').hideHelp())
    .action(() => {
      // The server is a program of its own beside this one, and starts when it is loaded.
      createRequire(join(__dirname, 'cli.js'))('./server.js');
    });
}
