import { parseArgs } from 'node:util';
import { loadParser } from '../server/src/sql/parser';
import { SEED } from '../test/support/seed';
import { startServers, stopServers } from '../test/support/stage';
import { casesFor, tryCase } from '../test/support/trials';

// Runs the cases and their fixes on real servers: [--sample N] [--match PATTERN] [VERSION...]
const { values, positionals } = parseArgs({
  options: { sample: { type: 'string' }, match: { type: 'string', default: '' } },
  allowPositionals: true,
});
const versions = positionals.length > 0 ? positionals.map(Number) : [14, 15, 16, 17, 18];
const size = Number(values.sample ?? Infinity);
const VERSIONS_AT_ONCE = 2;

async function tryVersion(version: number): Promise<void> {
  const cases = casesFor(version, size).filter(({ name }) => new RegExp(values.match).test(name));
  const servers = await startServers(version);
  const started = Date.now();
  let [total, failed] = [0, 0];
  try {
    for (const testCase of cases) {
      const { runs, surprises } = await tryCase(servers, testCase);
      for (const surprise of surprises) console.error(`${version} ${testCase.name} ${surprise}`);
      total += runs;
      failed += surprises.length;
    }
  } finally {
    await stopServers(servers);
  }
  const seconds = Math.round((Date.now() - started) / 1000);
  console.log(`PostgreSQL ${version}: ${cases.length} cases in ${total} runs, ${failed} failed, ${seconds} s`);
  if (failed > 0) process.exitCode = 1;
}

async function main(): Promise<void> {
  if (!(size >= 1)) throw new Error('--sample needs a number of cases');
  console.log(`REPLINT_SEED=${SEED}`);
  await loadParser();
  const work = async (): Promise<void> => {
    for (let version = versions.shift(); version !== undefined; version = versions.shift()) await tryVersion(version);
  };
  await Promise.all(Array.from({ length: VERSIONS_AT_ONCE }, work));
}

void main();
