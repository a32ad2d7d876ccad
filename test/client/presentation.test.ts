import { describe, expect, test } from 'vitest';
import { findingsBeside } from '../../client/src/audit/audit-findings';
import { panelPage } from '../../client/src/panel/page';
import { statusOf } from '../../client/src/panel/status';
import { StreamChoice } from '../../client/src/panel/stream-choice';
import { plainText } from '../../client/src/plain-text';
import { type Diagnosis, type Verdict, VERDICTS } from '../../server/src/diagnosis/diagnosis';
import type { Finding } from '../../server/src/review/finding';

const streams = (verdicts: Record<string, Verdict>) =>
  Object.entries(verdicts).map(([key, verdict]) => ({ key, slot: key, verdict, ...VERDICTS[verdict] }) as Diagnosis);

describe('the stream that is shown', () => {
  test('is the worst, and stays while others are no more urgent', () => {
    const choice = new StreamChoice();
    expect(choice.among(streams({ a: 'unknown', b: 'unknown' }))?.key).toBe('a');
    expect(choice.among(streams({ b: 'network', a: 'healthy' }))?.key).toBe('b');
    expect(choice.among(streams({ a: 'apply-cpu', b: 'network' }))?.key).toBe('b');
    expect(choice.among(streams({ a: 'slot-lost', b: 'network' }))?.key).toBe('a');
  });

  test('is the one that the user chose, also after a gap', () => {
    const choice = new StreamChoice();
    choice.choose('b');
    expect(choice.among(streams({ a: 'slot-lost', b: 'healthy' }))?.key).toBe('b');
    expect(choice.among([])).toBeUndefined();
    expect(choice.among(streams({ a: 'slot-lost' }))?.key).toBe('a');
    expect(choice.among(streams({ a: 'slot-lost', b: 'healthy' }))?.key).toBe('b');
  });
});

describe('the status bar', () => {
  const server = { side: 'publisher', label: 'db', version: 18, problem: null } as const;
  const live = { mode: 'live', servers: [server], streams: streams({ '$(bug)': 'apply-error', b: 'healthy' }) };

  test.each([
    [live, { text: '$(pulse) Replint: Apply error', alarm: 'error' }],
    [{ ...live, streams: streams({ b: 'healthy' }) }, { text: '$(pulse) Replint: Healthy' }],
    [{ ...live, streams: [] }, { text: '$(pulse) Replint: no streams' }],
    [{ ...live, mode: 'paused' }, { text: '$(debug-pause) Replint: paused' }],
    [{ ...live, mode: 'recording' }, { text: '$(pulse) Replint' }],
    [
      { ...live, servers: [{ ...server, problem: 'Gone.' }] },
      { text: '$(debug-disconnect) Replint: no publisher', alarm: 'warning' },
    ],
  ])('case %# says what is known now', (state, status) => {
    expect(statusOf(state)).toEqual(status);
  });
});

test("the findings beside a verdict start with the stream's own, and keep their place in the audit", () => {
  const finding = (severity: string, object: string) => ({ rule: 'r', message: object, severity, object }) as Finding;
  const others = Array.from({ length: 20 }, (_, index) => finding('warning', `table public.t${index}`));
  const findings = [
    ...others,
    finding('error', 'publication other'),
    finding('warning', 'table public."Orders"'),
    finding('info', 'slot s'),
  ];
  const stream = { table: { schema: 'public', name: 'Orders' }, publication: null, subscription: 's', slot: 's' };
  expect(findingsBeside(stream, findings).map(({ index }) => index)).toEqual([21, 20, 0, 1, 2]);
});

test('the page allows one script, by a nonce of its own', () => {
  const [first, second] = [1, 2].map(() => panelPage('https://source', 'panel.js', 'panel.css'));
  const nonce = /<script nonce="(\w{32})"/.exec(first)![1];
  expect(first).toContain(`default-src 'none';`);
  expect(first).toContain(`script-src 'nonce-${nonce}'"`);
  expect(first).not.toContain('unsafe');
  expect(second).not.toContain(nonce);
});

test('a name cannot put a link in a notification', () => {
  const text = plainText('table "[a](command:x) [b](https://y)"');
  expect(text).not.toContain('](');
  expect(text.replaceAll('\u200b', '')).toBe('table "[a](command:x) [b](https://y)"');
});
