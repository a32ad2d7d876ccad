import { expect, test } from 'vitest';
import { formatSarif } from '../../server/src/cli/report/sarif';
import { reviewFiles } from '../../server/src/review/workspace';

test('a finding in a pulled catalog points at no file', () => {
  const { findings } = reviewFiles({
    '<audit>': 'CREATE TABLE vans (id int);\nCREATE PUBLICATION fleet FOR TABLE vans;',
  });
  const report = formatSarif({ findings, failures: [], subject: 'a server', isLive: true });
  expect(JSON.parse(report).runs[0].results).toMatchObject([{ ruleId: 'identity-missing', relatedLocations: [] }]);
  expect(report).not.toContain('artifactLocation');
});
