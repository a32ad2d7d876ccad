import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyEdits } from '../../../server/src/base/edits';
import { SourceFile, textOf } from '../../../server/src/base/source';
import { withoutSecrets } from '../../../server/src/postgres/secrets';
import { ConfigFile } from '../../../server/src/project/consumers/config-file';
import type { Connector } from '../../../server/src/project/consumers/connector';
import { replaceInValue } from '../../../server/src/project/consumers/entry';
import { CONNECTOR_CLASS as CLASS } from '../../../server/src/project/consumers/recognise';
import { suppressionEdit } from '../../../server/src/ide/suppression';
import { connectorJson, expectFound, MIGRATION, settingsWith, strimziYaml } from '../../support/connectors';
import { reviewOf, rulesIn } from '../../support/findings';
import { SEED } from '../../support/seed';

type Pairs = [string, string][];
const quoted = (text: string) => JSON.stringify(text);
const lines = (pairs: Pairs, write: (key: string, value: string) => string) =>
  pairs.map(([key, value]) => `${write(key, value)}\n`).join('');
const variable = (key: string) => `DEBEZIUM_SOURCE_${key.toUpperCase().replaceAll('.', '_')}`;
const property = (value: string) => value.replaceAll('\\', '\\\\');
const indented = (text: string) => text.replace(/^(?=.)/gm, '    ');

const FORMS: Record<string, (pairs: Pairs) => string> = {
  'top.json': (pairs) => JSON.stringify(Object.fromEntries(pairs)),
  'config.json': (pairs) => JSON.stringify({ name: 'shop', config: Object.fromEntries(pairs) }, null, '\t'),
  'list.JSON': (pairs) =>
    JSON.stringify([{ config: { 'connector.class': 'Sink' } }, { config: Object.fromEntries(pairs) }]),
  'plain.properties': (pairs) => lines(pairs, (key, value) => `${key} : ${property(value)}`),
  'server.properties': (pairs) =>
    `debezium.sink.slot.name=other\n${lines(pairs, (key, value) => `debezium.source.${key}=\\\n  ${property(value).replaceAll(',', ',\\\n   ')}`)}`,
  'flat.yml': (pairs) => lines(pairs, (key, value) => `${key}: '${value.replaceAll("'", "''")}' # why`),
  'flow.yaml': (pairs) => `config: { ${pairs.map(([key, value]) => `${key}: ${quoted(value)}`).join(', ')} }`,
  'folded.yaml': (pairs) => lines(pairs, (key, value) => `${key}: >-\n  ${value}`),
  'strimzi.yaml': ([, ...pairs]) =>
    `---\nkind: Secret\n---\nspec:\n  class: ${CLASS}\n  config:\n${lines(pairs, (key, value) => `    ${key}: ${quoted(value)}`)}  tasksMax: 1\n`,
  'server.yaml': ([, ...pairs]) =>
    `spec:\n  source:\n    class: ${CLASS}\n    config:\n${lines(pairs, (key, value) => `      ${key}: ${quoted(value)}`)}`,
  'merged.yaml': ([first, ...pairs]) =>
    `x-base: &base\n${lines(pairs, (key, value) => `  ${key}: ${quoted(value)}`)}one:\n  ${first!.join(': ')}\n  <<: *base\n`,
  'compose-map.yml': (pairs) => `environment:\n${lines(pairs, (key, value) => `  ${variable(key)}: ${quoted(value)}`)}`,
  'compose-list.yml': (pairs) =>
    `environment:\n${lines(pairs, (key, value) => `  - ${quoted(`${variable(key)}=${value}`)}`)}`,
  'pod.yaml': (pairs) => `env:\n${lines(pairs, (key, value) => `- name: ${variable(key)}\n  value: ${quoted(value)}`)}`,
  'map-of-properties.yaml': (pairs) =>
    `data:\n  application.properties: |\n${indented(FORMS['plain.properties']!(pairs))}`,
  'map-of-json.yaml': (pairs) =>
    `data:\n  shop.json: |\n${indented(JSON.stringify(Object.fromEntries(pairs), null, 2))}\n`,
};

function read(name: string, text: string) {
  const config = new ConfigFile(new SourceFile(`/project/${name}`, text));
  expect(config.problem).toBeUndefined();
  expect(config.consumers).toHaveLength(1);
  return config.consumers[0] as Connector;
}

describe.for(Object.entries(FORMS))('%s', ([name, write]) => {
  const pairs = Object.entries(
    settingsWith({
      'database.password': 'plum-kettle',
      'table.include.list': 'public\\.orders, public.Tags,sales\\..*',
    }),
  );

  test.for(['\n', '\r\n'])('is read with the line end %j, and each list entry is found in the file', (eol) => {
    const connector = read(name, write(pairs).replaceAll('\n', eol));
    expect([connector.host, connector.slot, connector.publication, connector.mode]).toEqual([
      'db',
      'debezium',
      'dbz_publication',
      'all_tables',
    ]);
    const { patterns } = connector.list('table', 'include')!;
    expect(patterns.map(({ literal }) => literal)).toEqual(['public.orders', 'public.Tags', undefined]);
    expect(patterns.map(({ span }) => textOf(span).replaceAll('\\\\', '\\'))).toEqual([
      'public\\.orders',
      'public.Tags',
      'sales\\..*',
    ]);
    expect(['ORDERS', 'tags', 'orders2'].map((table) => connector.captures('public', table))).toEqual([
      true,
      true,
      false,
    ]);
  });

  test('hides its password from reports', () => {
    const { file } = read(name, write(pairs));
    expect(withoutSecrets({ file, start: 0, end: file.text.length })).not.toMatch(/plum|kettle/);
  });

  test('gets any value that is set, added or spliced in, and keeps the others', () => {
    const value = fc.stringMatching(/^[a-z][a-z ,:#'"\\[\]=.*-]{0,12}[a-z]$/);
    fc.assert(
      fc.property(value, fc.boolean(), (text, endsInLine) => {
        const before = read(name, endsInLine ? write(pairs) : write(pairs).trimEnd());
        const edits = [
          ...before.settings.set({ 'database.user': text, 'slot.name': text, 'heartbeat.action.query': 'x' })!,
          replaceInValue(before.settings.get('table.include.list')!, 7, 14, text),
        ];
        const { settings, host } = read(name, applyEdits(before.file.text, edits));
        const values = ['database.user', 'slot.name', 'heartbeat.action.query'].map((key) => settings.value(key));
        expect([...values, host]).toEqual([text, text, 'x', 'db']);
        expect(settings.value('table.include.list')).toBe(
          `public\\${text}, public.Tags,sales\\..*`.replace(', p', name === 'server.properties' ? ',p' : ', p'),
        );
      }),
      { seed: SEED, numRuns: 25 },
    );
  });
});

const KEYLESS = { [MIGRATION]: 'CREATE TABLE tags (label text);' };

test('nested keys, and the keys of a Quarkus profile, are read', () => {
  const nested = `debezium:\n  source:\n    connector:\n      class: ${CLASS}\n    plugin.name: pgoutput\n`;
  expect(rulesIn({ ...KEYLESS, 'application.yaml': nested })).toEqual(['identity-missing']);
  const plain = `debezium.source.connector.class=${CLASS}\ndebezium.source.plugin.name=pgoutput\n`;
  const mode = 'debezium.source.publication.autocreate.mode=disabled\n';
  expect(rulesIn({ ...KEYLESS, 'a.properties': `${plain}%dev.${mode}` })).toEqual(['identity-missing']);
  expect(rulesIn({ ...KEYLESS, 'a.properties': `${plain}%prod.${mode}` })).toEqual([]);
  expect(rulesIn({ ...KEYLESS, 'a.properties': `%prod.${plain}` })).toEqual(['identity-missing']);
});

describe('what is filled in later', () => {
  const placeholders = [
    '${MODE}',
    '${env:MODE}',
    '${A:${B}}',
    '$MODE',
    '$(MODE)',
    '{{ .Values.mode | quote }}',
    '%mode%',
    '<mode>',
  ];
  const keys = [
    'plugin.name',
    'publication.name',
    'publication.autocreate.mode',
    'skipped.operations',
    'snapshot.mode',
    'replica.identity.autoset.values',
  ];

  test.for(placeholders)('%s is unknown, and never the default', (placeholder) => {
    for (const key of keys) {
      expect(rulesIn({ ...KEYLESS, 'c.json': connectorJson({ [key]: placeholder }) }), key).toEqual([]);
      expect(rulesIn({ ...KEYLESS, 'c.yaml': strimziYaml({ [key]: placeholder }) }), key).toEqual([]);
    }
    const elsewhere = strimziYaml({ 'database.hostname': placeholder, 'database.password': placeholder });
    expect(rulesIn({ ...KEYLESS, 'c.yaml': elsewhere })).toEqual(['identity-missing']);
  });

  test('a placeholder without quotes does not break JSON', () => {
    const text = connectorJson({ 'database.port': 'X' }).replace('"X"', '${PORT}');
    expect(rulesIn({ ...KEYLESS, 'c.json': text })).toEqual(['identity-missing']);
  });

  test("Helm's conditions and insertions leave keys unknown, and only those that they reach", () => {
    const chart = (more: string) => ({
      ...KEYLESS,
      'c.yaml': `{{- if .Values.enabled }}\n${strimziYaml()}${more}\n{{- end }}\n`,
    });
    expect(rulesIn(chart(''))).toEqual(['identity-missing']);
    expect(rulesIn(chart('    {{- toYaml .Values.config | nindent 4 }}'))).toEqual([]);
    expect(
      rulesIn(chart('    {{- range $key, $value := .Values.config }}\n    {{ $key }}: {{ $value }}\n    {{- end }}')),
    ).toEqual([]);
    expect(
      rulesIn(
        chart('    {{- if .Values.old }}\n    database.password: plum\n    plugin.name: pgoutput\n    {{- end }}'),
      ),
    ).toEqual([]);
    const labelled = strimziYaml().replace('spec:', '  labels:\n    {{- include "labels" . | nindent 4 }}\nspec:');
    expect(rulesIn({ ...KEYLESS, 'c.yaml': labelled })).toEqual(['identity-missing']);
  });

  test("a chart's values without a server are only a part of a config", () => {
    const values = `connector.class: ${CLASS}\nplugin.name: pgoutput\n`;
    expect(rulesIn({ ...KEYLESS, 'chart/values.yaml': values })).toEqual([]);
    expect(rulesIn({ ...KEYLESS, 'chart/values.yaml': `${values}database.hostname: db\n` })).toEqual([
      'identity-missing',
    ]);
  });

  test('a template that does not parse gets only a note', () => {
    const text = connectorJson().replace('"database.user"', '{% if a %}"a": 1,{% endif %} "database.user"');
    expect(reviewOf({ 'c.json': text }).findings.map(({ rule }) => rule)).toEqual(['not-followed']);
  });
});

describe('a malformed file', () => {
  test.for([
    [
      'c.json',
      connectorJson({ 'database.password': '${X}' }).replace('"db",', '"db"'),
      'not valid JSON: comma expected',
    ],
    ['c.json', connectorJson().slice(0, -3), 'not valid JSON: close brace expected'],
    ['c.yaml', strimziYaml().replace('    database.user', '   database.user'), 'not valid YAML'],
  ] as const)('%s gets one finding', ([name, text, reason]) => {
    const { findings } = reviewOf({ ...KEYLESS, [name]: text });
    expect(findings.map(({ rule, message }) => [rule, message])).toEqual([
      ['syntax-error', expect.stringContaining(reason)],
    ]);
  });

  test('gets none if it names no connector', () => {
    const { findings, failures } = reviewOf({
      ...KEYLESS,
      'a.json': '{ "a": ',
      'b.yaml': 'a: [',
      'c.properties': 'CREATE PUBLICATION;',
    });
    expect([...findings, ...failures]).toEqual([]);
  });

  test('is read without a crash and shows no password, wherever it is cut or loses a character', () => {
    const forms = Object.entries(FORMS).map(([name, write]) => ({
      name,
      text: write(Object.entries(settingsWith({ 'database.password': 'plumkettle' }))),
    }));
    fc.assert(
      fc.property(fc.constantFrom(...forms), fc.nat(), fc.boolean(), ({ name, text }, offset, isCut) => {
        const at = offset % text.length;
        const broken = text.slice(0, at) + (isCut ? '' : text.slice(at + 1));
        const { findings, failures } = reviewOf({ ...KEYLESS, [name]: broken });
        expect(failures).toEqual([]);
        if (!/password/i.test(broken)) return;
        for (const { span, message } of findings)
          expect(message + withoutSecrets(span.file.lineSpan(span.file.positionAt(span.start).line))).not.toContain(
            'kettle',
          );
      }),
      { seed: SEED, numRuns: 300 },
    );
  });

  test('past a limit is refused', () => {
    const levels = Array.from({ length: 12 }, (_, at) => `l${at + 1}: &l${at + 1} [${`*l${at}, `.repeat(9)}]\n`);
    const texts = [`l0: &l0 x\n${levels.join('')}${strimziYaml()}`, strimziYaml() + '#'.repeat(5 * 2 ** 20)];
    for (const text of texts)
      expect(reviewOf({ 'c.yaml': text }).failures).toEqual([
        { path: '/project/c.yaml', message: expect.stringContaining('the limit of') },
      ]);
  });
});

describe('suppression', () => {
  const pairs = Object.entries(settingsWith({ 'database.password': 'plum', 'table.include.list': 'orders' }));
  const rulesOf = (name: string, text: string) => reviewOf({ [name]: text }).findings.map(({ rule }) => rule);

  test.for(Object.keys(FORMS).filter((name) => !/json|flow/i.test(name)))(
    'a comment in %s silences one finding',
    (name) => {
      const text = FORMS[name]!(pairs);
      const review = reviewOf({ [name]: text });
      expect(review.findings).toHaveLength(3);
      for (const finding of review.findings) {
        const others = review.findings.filter((each) => each !== finding).map(({ rule }) => rule);
        expect(rulesOf(name, applyEdits(text, [suppressionEdit(review, finding)!]))).toEqual(others);
      }
    },
  );

  test('a comment covers its own entry, line or file, and no other', () => {
    const text = FORMS['flat.yml']!(pairs);
    const ignore = '# replint-ignore password-in-connection';
    expect(rulesOf('c.yml', `${ignore}\n${text}`)).toContain('password-in-connection');
    expect(rulesOf('c.yml', text.replace("'plum' # why", `plum ${ignore}`))).not.toContain('password-in-connection');
    expect(rulesOf('c.yml', text + ignore.replace('ignore', 'ignore-file'))).not.toContain('password-in-connection');
    expectFound('invalid-directive', { 'c.yml': `# replint-ignore slot-sharred\n${text}` }, [
      'slot-sharred: There is no rule',
    ]);
  });

  test('JSON gets no comment, and replint.json silences or excludes it', () => {
    const files = { 'c.json': FORMS['config.json']!(pairs) };
    const review = reviewOf(files);
    expect(suppressionEdit(review, review.findings[0]!)).toBeUndefined();
    const ignore = [{ files: ['c.json'], rules: ['password-in-connection'] }];
    expect(rulesIn({ ...files, 'replint.json': JSON.stringify({ ignore }) })).toEqual(['consumer-table-unknown']);
    expect(rulesIn({ ...files, 'replint.json': '{ "exclude": ["c.json"] }' })).toEqual([]);
  });
});
