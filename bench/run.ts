// `npm run bench [PART | FOLDER]...` prints each measure beside its target. It needs Linux, for memory and CPU figures.
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { measureAudit } from './audit';
import { benchCheck, benchFolder } from './check';
import { benchCode } from './code';
import { benchConsumers } from './consumers';
import { benchEditing, benchFindings } from './editing';
import { benchGrowth } from './growth';
import { benchPlan } from './plan';
import { report } from './report';
import { MAX_SAMPLER_SHARE, measureSamplerCost } from './sampler';
import { benchVerify } from './verify';

const PARTS: Record<string, () => Promise<void>> = {
  check: benchCheck,
  code: benchCode,
  consumers: benchConsumers,
  editing: benchEditing,
  findings: benchFindings,
  growth: benchGrowth,
  plan: benchPlan,
  verify: benchVerify,
  async sampler() {
    const cost = await measureSamplerCost();
    for (const side of ['publisher', 'subscriber'] as const) {
      report(`sampling 20 slots, share of a core on the ${side}`, 100 * cost[side], '%', 100 * MAX_SAMPLER_SHARE);
    }
  },
  async audit() {
    const [few, many] = await measureAudit();
    for (const command of ['pull', 'audit'] as const) {
      report(`${command}, 10,000 tables against 1,000`, many![command].seconds / few![command].seconds, 'x', 10);
      report(`peak memory of ${command}, 10,000 tables`, many![command].megabytes, ' MB', 500);
    }
  },
};

function partOf(name: string): () => Promise<void> {
  if (Object.hasOwn(PARTS, name)) return PARTS[name]!;
  // npm runs scripts in the project's root, wherever the user stands.
  const folder = resolve(process.env.INIT_CWD ?? '', name);
  if (existsSync(folder)) return () => benchFolder(name, folder);
  throw new Error(`"${name}" is neither a folder nor one of the parts ${Object.keys(PARTS).join(', ')}.`);
}

async function main(names: string[]): Promise<void> {
  const parts = names.map(partOf);
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}\n`);
  console.log('| measure | result | target | |\n| --- | --- | --- | --- |');
  for (const part of parts) await part();
}

void main(process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS));
