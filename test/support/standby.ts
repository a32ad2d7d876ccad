import { execFile } from 'node:child_process';
import { appendFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Cluster } from './postgres';

/** A standby that streams through a new physical slot named `standby`. */
export async function startStandby(primary: Cluster): Promise<Cluster> {
  const standby = await Cluster.start({ version: primary.version });
  await standby.halt('immediate');
  const { uid, gid } = statSync(standby.data);
  rmSync(standby.data, { recursive: true });
  const args = ['-d', primary.conninfo(), '-D', standby.data, '-R', '-C', '-S', 'standby', '-c', 'fast', '--no-sync'];
  await promisify(execFile)(join(primary.bin, 'pg_basebackup'), args, { uid, gid, cwd: standby.folder });
  appendFileSync(join(standby.data, 'postgresql.auto.conf'), `port = ${standby.port}\nhot_standby_feedback = on\n`);
  await standby.boot();
  return standby;
}
