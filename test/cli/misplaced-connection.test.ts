import { expect, test } from 'vitest';
import { runCli, tempProject } from '../support/cli';

// `@` stands for the connection string. None of these gets as far as connecting.
const PLACES = [
  '@',
  'help @',
  'check @',
  'check --publisher=@',
  'check --config @',
  'check --format @',
  'check --since @',
  'check --pg-version=@',
  'explain @',
  'split @',
  'split t --subscription --connection @',
  'diagnose --replay @',
  'diagnose --duration=@',
  'audit @',
  'lsp @',
];

test.each(['postgresql://u:hunter2@db.invalid/shop', "user=u password='hunter2 x'"])('%s is never repeated', (url) => {
  const cwd = tempProject({ 'a.sql': '' });
  for (const place of PLACES) {
    const args = place.split(' ').map((word) => word.replace('@', url));
    const { status, stdout, stderr } = runCli(args, { cwd });
    expect(status, place).toBe(2);
    expect(stdout + stderr, place).not.toContain('hunter2');
  }
});

test('the complaint says which argument it is, and where a connection string goes', () => {
  expect(runCli(['check', 'u:hunter2@db.invalid']).stderr).toBe(
    'replint: argument 2 looks like a connection string, and none belongs there. To review a live database, run: replint audit --publisher URL\n',
  );
});

test('a file whose name looks like one is reviewed', () => {
  const cwd = tempProject({ 'reset_password=on.sql': 'SELECT 1;' });
  expect(runCli(['check', 'reset_password=on.sql'], { cwd }).status).toBe(0);
});
