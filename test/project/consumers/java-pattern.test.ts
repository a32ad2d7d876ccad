import { expect, test } from 'vitest';
import { javaPattern } from '../../../server/src/project/consumers/java-pattern';

test.for([
  ['public.orders', 'PUBLIC.Orders', 'public.orders_2'],
  ['public\\.orders', 'public.orders', 'publicXorders'],
  ['public\\.(orders|tags)', 'public.tags', 'public.orders|tags'],
  ['public.a|public.b', 'public.b', 'public.ab'],
  ['^public\\.log_\\d{4}$', 'public.log_2030', 'public.log_203'],
  ['public\\.t_[A-F0-9_-]+', 'public.t_a-9', 'public.t_g'],
  ['public\\.[^_].*', 'public.a_', 'public._a'],
  ['public\\.(?!flyway).*', 'public.orders', 'public.flyway_schema_history'],
  ['(.*)\\.orders(_.*)?', 'app.orders_eu', 'app.orders2'],
  ['public.\\"é\\"', 'public."é"', 'public."É"'],
])('%s matches %s and not %s', ([pattern, match, other]) => {
  expect([match, other].map((name) => javaPattern(pattern!)!(name!))).toEqual([true, false]);
});

test.for(
  [
    [
      '\\Qpublic.a\\E',
      '(?i)public.a',
      'public\\.\\p{L}+',
      '[a-z&&[^b]]',
      '[[:alpha:]]',
      'a*+',
      '(?>a)',
      '(a)\\1',
      '[A-z]',
      'a\\b',
    ],
    ['(a+)+b', '(a|aa)*b', '(.*){9}b', '.*.*.*.*.*b', `${'a?'.repeat(30)}b`, '(a|a)'.repeat(30)],
    ['public.(a', 'a)|(b', '*', 'a{1', '[]', 'a\\'],
  ].flat(),
)('%s is unknown', (pattern) => {
  expect(javaPattern(pattern)).toBeUndefined();
});
