import { expect, test } from 'vitest';
import { runCli } from '../support/cli';

test.each([
  "CREATE SUBSCRIPTION s CONNECTION 'host=a password=tulip42' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a password = ''red tulip42''' PUBLICATION p WITH (colour = 1);",
  "CREATE SUBSCRIPTION s CONNECTION E'host=a password=\\'red tulip42\\'' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION $$host=a password='red tulip42'$$ PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a password=red tulip42' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a password='tulip42'' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a password=tulip42 PUBLICATION p;",
  "CREATE SUBSCRIPTION s 'host=a password=tulip42' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a PASSWORD=tulip42' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a pasword=tulip42' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'host=a password=\n  tulip42' PUBLICATION p WITH (colour = 1);",
  "CREATE SUBSCRIPTION s CONNECTION 'postgresql://me:tulip42@a/db' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'postgresql://me:a/tulip42@a/db?colour=1' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'postgresql://a/db?pass%77ord=tulip42' PUBLICATION p;",
  "CREATE SUBSCRIPTION s CONNECTION 'pg://me:tulip42@a/db' PUBLICATION p;",
  "DO $$ BEGIN EXECUTE 'CREATE SUBSCRIPTION s CONNECTION ''host=a password=tulip42'' PUBLICATION p'; END $$;",
  "DO $$ BEGIN EXECUTE format('ALTER SUBSCRIPTION s CONNECTION ''host=a password=%s''', 'tulip42'); END $$;",
  "CREATE ROLE r PASSWORD 'tulip42'; CREATE PUBLICATION p WITH (colour = 1);",
])('no report of %j shows the password', (input) => {
  for (const format of ['text', 'json']) {
    const { stdout, stderr } = runCli(['check', '-', '--format', format], { input });
    expect(stdout).toMatch(/error|warning/);
    expect(stdout + stderr).not.toContain('tulip');
  }
});
