import type { Command } from 'commander';
import { liveFormatFlag, publisherFlag, refuseUnknownOption, remedyFlag, subscriberFlag } from '../connections';
import { assumePublishedFlag, configFlag, maxWarningsFlag } from '../flags';
import type { AuditOptions } from '../online/audit';

export function addAuditCommand(program: Command): void {
  program
    .command('audit')
    .description('run the rules on live databases, and compare those with the migrations')
    .argument('[paths...]', 'migration folders or files, to report drift from them too')
    .addOption(publisherFlag())
    .addOption(subscriberFlag())
    .addOption(configFlag())
    .addOption(liveFormatFlag())
    .addOption(remedyFlag())
    .addOption(maxWarningsFlag())
    .addOption(assumePublishedFlag('tables to judge as if they were published'))
    .option('--write-migration', 'add a migration that records the drift')
    .allowUnknownOption()
    .action(async (paths: string[], options: AuditOptions, command: Command) => {
      refuseUnknownOption(command);
      const { audit } = await import('../online');
      await audit(paths, options);
    });
}
