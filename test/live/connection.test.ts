import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConnectionError } from '../../server/src/live/connection/error';
import { connectionProblem, resolveSettings } from '../../server/src/live/connection/settings';
import { labelOf, readKeywords, splitSecrets } from '../../server/src/live/connection/target';

test.each([
  ['postgresql://ann:pw@db:5433/shop?sslmode=require', 'postgresql://ann@db:5433/shop?sslmode=require'],
  ['postgres://:pw@db', 'postgres://db'],
  ['postgresql://db/shop?pass%77ord=pw&user=ann', 'postgresql://db/shop?user=ann'],
  ["  host = db password = 'pw' dbname='my shop'\n", "host=db dbname='my shop'"],
])('the password is taken out of %s', (text, rest) => {
  expect(splitSecrets(text)).toEqual({ text: rest, password: 'pw' });
});

test.each([
  ['postgresql://ann:pw@db:5433/shop', 'ann@db:5433/shop'],
  ['host=a,::1 port=1,2 password=pw', 'a:1,[::1]:2'],
  ['service=shop', 'service shop'],
])('%s is labelled %s', (text, label) => expect(labelOf(text)).toBe(label));

test.each([
  ['host=a,b port=1,2,3', '3 ports for 2 hosts'],
  ['postgresql://a/b?sslmode=requir', 'sslmode must be one of'],
  ['host=a port=70000', 'from 1 to 65535'],
  ['host=a sslrootcert=system sslmode=require', 'needs sslmode=verify-full'],
  ['host=a gssencmode=require', 'gssencmode must be one of'],
  ['host=a requirepeer=postgres', 'requirepeer is not supported'],
  ['host=a connect_timeout=soon', 'whole number'],
  ['db:5432/shop', 'write a URL such as'],
  ['jdbc:postgresql://a/b', 'must start with postgresql://'],
])('%s is refused', (text, reason) => expect(connectionProblem(text, {})).toContain(reason));

test('the string beats a stored password, which beats the environment', () => {
  const env = { PGPASSWORD: 'env', PGHOST: 'a', PGSSLMODE: 'require', PGCONNECT_TIMEOUT: '9' };
  expect(resolveSettings({ text: 'password=own', password: 'stored' }, env).keywords.password).toBe('own');
  expect(resolveSettings({ text: 'user=ann', password: 'stored' }, env)).toMatchObject({
    keywords: { password: 'stored' },
    database: 'ann',
    sslmode: 'require',
    timeoutSeconds: 9,
    endpoints: [{ host: 'a', port: 5432 }],
  });
});

test('any well-written password comes out whole, and leaves the rest as it was', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1, unit: 'grapheme' }), fc.string({ minLength: 1 }), (password, dbname) => {
      const quote = (value: string) => `'${value.replace(/['\\]/g, '\\$&')}'`;
      for (const text of [
        `postgresql://ann:${encodeURIComponent(password)}@db?dbname=${encodeURIComponent(dbname)}`,
        `user=ann password=${quote(password)} host=db dbname=${quote(dbname)}`,
      ]) {
        const target = splitSecrets(text);
        expect(target.password).toBe(password);
        expect(readKeywords(target.text)).toEqual({ user: 'ann', host: 'db', dbname });
      }
    }),
  );
});

test('no part of a password that the user forgot to escape reaches an error, a label or the stored text', () => {
  const piece = fc.constantFrom('SECRET', '1', '@', '/', '?', ':', '%', '#', '&', '=', ',', ' ', "'", '\\', '[');
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 7 }), (pieces) => {
      const password = pieces.join('');
      for (const text of [`postgresql://ann:${password}@db/shop`, `user=ann password=${password} host=db`]) {
        let shown: string;
        try {
          shown = splitSecrets(text).text + labelOf(text);
        } catch (error) {
          expect(error).toBeInstanceOf(ConnectionError);
          shown = error.message;
        }
        expect(shown).not.toContain('SECRET');
      }
    }),
    { numRuns: 3000 },
  );
});
