import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;
const setupFiles = ['test/support/setup.ts'];

// A test's file name says what it needs: *.servers.test.ts starts PostgreSQL, *.editor.test.ts starts VS Code,
// and *.slow.test.ts takes or installs too much for every change.
export default defineConfig({
  test: {
    globalSetup: 'test/support/announce-seed.ts',
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/**/*.servers.test.ts', 'test/**/*.editor.test.ts', 'test/**/*.slow.test.ts'],
          setupFiles,
          isolate: false,
          testTimeout: MINUTE,
          maxWorkers: 2,
          sequence: { groupOrder: 0 },
        },
      },
      {
        test: {
          name: 'servers',
          include: ['test/**/*.servers.test.ts'],
          setupFiles,
          testTimeout: 3 * MINUTE,
          hookTimeout: 10 * MINUTE,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          name: 'editor',
          include: ['test/**/*.editor.test.ts'],
          testTimeout: 3 * MINUTE,
          hookTimeout: 10 * MINUTE,
          maxWorkers: 1,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          name: 'slow',
          include: ['test/**/*.slow.test.ts'],
          setupFiles,
          testTimeout: 10 * MINUTE,
          hookTimeout: 10 * MINUTE,
          maxWorkers: 2,
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
});
