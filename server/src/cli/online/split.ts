import { splitPlannerFor } from '../../live/split';
import type { SplitRequest, SplitResult } from '../../split/request';
import { rethrowNamingSide, type SideOptions, targetsOf } from '../connections';
import { readConfig } from './config';

export async function planLiveSplit(
  request: SplitRequest,
  options: SideOptions & { config?: string },
): Promise<SplitResult> {
  if (options.publisher === undefined || options.subscriber === undefined) {
    throw new Error('Give both --publisher URL and --subscriber URL.');
  }
  const plan = await splitPlannerFor(targetsOf(options), { config: readConfig([], options) }).catch(rethrowNamingSide);
  return plan(request);
}
