import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectorJson } from '../test/support/configs';
import { writeHistory } from './history';
import { inTurns, scratchFolder, timeCheck } from './measure';
import { reportRatio } from './report';

const UNRELATED = 5_000;
const FILES_IN_FOLDER = 25;

/** A repository with 1,000 migrations and a connector. */
function repository(): string {
  const root = scratchFolder();
  for (const folder of ['db', 'connect']) mkdirSync(join(root, folder));
  writeHistory(join(root, 'db'), 1_000);
  writeFileSync(join(root, 'connect', 'shop.json'), connectorJson());
  return root;
}

/** Manifests and settings of about 2 kB each. */
function writeUnrelated(root: string): void {
  for (let number = 0; number < UNRELATED; number++) {
    const folder = join(root, 'services', `service-${Math.floor(number / FILES_IN_FOLDER)}`);
    mkdirSync(folder, { recursive: true });
    const variables = Array.from({ length: 40 }, (_, at) => ({
      name: `SETTING_${at}`,
      value: `value-${number}-${at}`,
    }));
    const yaml = variables.map(({ name, value }) => `    - name: ${name}\n      value: ${value}\n`).join('');
    if (number % 2 === 0) writeFileSync(join(folder, `settings-${number}.json`), JSON.stringify({ variables }));
    else writeFileSync(join(folder, `app-${number}.yaml`), `apiVersion: v1\nkind: Pod\nspec:\n  env:\n${yaml}`);
  }
}

export async function benchConsumers(): Promise<void> {
  const [plain, crowded] = [repository(), repository()];
  writeUnrelated(crowded);
  const [among, alone] = await inTurns(
    11,
    () => timeCheck(crowded),
    () => timeCheck(plain),
  );
  reportRatio('cold check among 5,000 unrelated YAML and JSON files, against one without', among, alone, 1.5);
}
