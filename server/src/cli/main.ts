import { Command, CommanderError } from 'commander';
import { description, version } from '../../../package.json';
import { printable } from '../base/printable';
import { maskSecrets } from '../postgres/secrets';
import { addAuditCommand } from './commands/audit';
import { addCheckCommand } from './commands/check';
import { addCutoverCommand } from './commands/cutover';
import { addDiagnoseCommand } from './commands/diagnose';
import { addExplainCommand } from './commands/explain';
import { addLspCommand } from './commands/lsp';
import { addMapCommand } from './commands/map';
import { addPlanCommand } from './commands/plan';
import { addPullCommand } from './commands/pull';
import { addSplitCommand } from './commands/split';
import { addVerifyCommand } from './commands/verify';
import { EXIT } from './exit';
import { refuseMisplacedConnection } from './misplaced-connection';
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
  addMapCommand(program);
  addExplainCommand(program);
  addPlanCommand(program);
  addSplitCommand(program);
  addDiagnoseCommand(program);
  addAuditCommand(program);
  addVerifyCommand(program);
  addCutoverCommand(program);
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
