import { SEED } from './seed';

export function setup(): void {
  console.log(`REPLINT_SEED=${SEED}`);
  // The workers inherit it, so a commit made during the run changes nothing.
  process.env.REPLINT_SEED = String(SEED);
}
