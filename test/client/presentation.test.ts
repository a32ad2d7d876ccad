import { describe, expect, test } from 'vitest';
import { findingsBeside } from '../../client/src/audit/audit-findings';
import { panelPage } from '../../client/src/panel/page';
import { statusOf } from '../../client/src/panel/status';
import { StreamChoice } from '../../client/src/panel/stream-choice';
import { plainText } from '../../client/src/plain-text';
import { type Diagnosis, type Tick, type Verdict, VERDICTS } from '../../server/src/diagnosis/diagnosis';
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
  const sound = { servers: [server], streams: streams({ b: 'healthy' }), notices: [], wal: null };
  const stalled = streams({ '$(bug)': 'apply-error', b: 'healthy' });
  const wal = { severity: 'warning' };

  test.each([
    [{}, 'Healthy', undefined],
    [{ streams: stalled, wal }, 'Apply error', 'error'],
    [{ streams: [] }, 'no streams', undefined],
    [{ wal }, 'WAL held', 'warning'],
    [{ wal, streams: [] }, 'WAL held', 'warning'],
    [{ notices: [{ id: 'not-a-pair' }] }, 'not a pair', 'warning'],
    [{ servers: [{ ...server, problem: 'Gone.' }] }, 'no publisher', 'warning'],
  ])('case %# says what is known now', (change, words, alarm) => {
    const status = statusOf({ title: 'shop', mode: 'live', tick: { ...sound, ...change } as Tick });
    expect([status.text.replace(/^\S+ Replint: /, ''), status.alarm]).toEqual([words, alarm]);
  });

  test('keeps no verdict through a pause', () => {
    expect(statusOf({ title: 'shop', mode: 'paused', tick: sound }).text).toContain('paused');
  });
});

test("the findings beside a verdict start with the stream's own, one a rule, and keep their place in the audit", () => {
  const table = (name: string) => ({ kind: 'table', schema: 'public', name });
  const finding = (rule: string, severity: string, object: object) => ({ rule, severity, object }) as Finding;
  const findings = [
    ...Array.from({ length: 20 }, (_, index) => finding('sequence', 'info', table(`t${index}`))),
    finding('other', 'error', { kind: 'publication', name: 'other' }),
    finding('own', 'warning', table('Orders')),
    finding('note', 'info', { kind: 'slot', name: 's' }),
  ];
  const stream = { table: { schema: 'public', name: 'Orders' }, publication: null, subscription: 's', slot: 's' };
  const rows = findingsBeside(stream, findings).map(({ index, alike }) => `${index}+${alike}`);
  expect(rows).toEqual(['21+0', '20+0', '22+0', '0+19']);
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
