#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { description, version } from '../../../package.json';
import { printable } from '../sql/printable';
import { maskSecrets } from '../sql/secrets';
import { addAuditCommand } from './audit';
import { addCheckCommand } from './check';
import { addDiagnoseCommand } from './diagnose';
import { EXIT } from './exit';
import { addExplainCommand } from './explain';
import { addLspCommand } from './lsp';
import { refuseMisplacedConnection } from './misplaced-connection';
import { addPullCommand } from './pull';
import { addSplitCommand } from './split';
import { print, stderr } from './streams';

/** A command sets `process.exitCode`, or throws an error whose message names why it could not run. */
async function main(): Promise<void> {
  const program = new Command('replint')
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({
      writeOut: print,
      writeErr: (text) => stderr().write(text),
      outputError: (text) => complain(text.replace(/^error: /, '')),
    });
  addCheckCommand(program);
  addExplainCommand(program);
  addSplitCommand(program);
  addDiagnoseCommand(program);
  addAuditCommand(program);
  addPullCommand(program);
  addLspCommand(program);
  try {
    refuseMisplacedConnection(program, process.argv.slice(2));
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) complain(error instanceof Error ? error.message : String(error));
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.clean : EXIT.couldNotRun;
  }
}

function complain(message: string): void {
  // An option that lacks its value takes the next flag for it, which leaves that flag's connection string astray.
  const line = maskSecrets(message.trim().replace(/\s*\n\s*/g, ' '));
  stderr().write(`replint: ${printable(line)}\n`);
}

// Node would first take its heap apart.
process.once('beforeExit', () => process.exit());

void main();
