import { type Span, textOf } from '../../base/source';
import { columnList, displayName } from '../../catalog/model/catalog';
import type { Publication, PublicationTable, Table } from '../../catalog/model/objects';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { recordingSql } from '../../changes/drift/migration';
import { runStep } from '../../changes/step';
import type { DatabaseObject } from '../../postgres/database-object';
import { quoteName } from '../../postgres/quote';
import type { Difference } from '../../replication/compare/difference';
import { identityForm, identityIndex } from '../../replication/compare/identities';
import type { DriftRule } from '../rule';
import { subscriptionObject, tableObject } from '../wording';
import { stepsFix } from './pair-rule';

export const schemaDrift: DriftRule = {
  id: 'schema-drift',
  severity: 'warning',
  summary: "A server's publications, subscriptions or replica identities are not what the migrations make.",
  page: {
    problem: `A dashboard, a connector or a person changed the server, or a migration has not been deployed. A database
built from the migrations then replicates differently from production, and \`replint check\` reviews something that is not
what runs.

\`replint audit PATH...\` compares publications, their options, tables and schemas, row filters and column lists, replica
identities, and subscriptions with their state, publications and options. Filters that are only spelt differently are equal. What the migrations leave open, such as the identity of
a table that an ORM creates, is no drift; a published table that no migration adds is.`,
    remedy: `If the server is right, \`replint audit --write-migration\` writes a migration that records what it has, and
that changes nothing when it runs there. If the migrations are right, deploy them or undo the change on the server.`,
  },
  *check(difference, side) {
    const { object, message, inFiles, onServer } = describeDifference(difference, `the ${side}`);
    const at = inFiles ?? onServer;
    if (!at) return;
    const otherwise = inFiles ? 'deploy the migrations or undo the change there' : 'undo the change there';
    yield {
      at,
      object,
      message,
      help: `If the server is right, record that in a new migration. If not, ${otherwise}.`,
      related: inFiles && onServer ? [{ span: onServer, message: 'The server has this.' }] : [],
      fixes: () => {
        const sql = recordingSql([difference]);
        const why = `Changes nothing on this ${side}, and makes any other database like it.`;
        return sql ? [stepsFix("Record the server's state in a new migration", [runStep(side, sql, why)])] : [];
      },
    };
  },
};

interface Description {
  readonly object: DatabaseObject;
  readonly message: string;
  /** What the migrations say that the server contradicts, if they say anything. */
  readonly inFiles?: Span;
  /** The place in the audit's document. */
  readonly onServer?: Span;
}

function describeDifference(difference: Difference, server: string): Description {
  const about = ({ name }: Publication, rest: string, inFiles?: Span, onServer?: Span): Description => ({
    object: { kind: 'publication', name },
    message: `Publication ${quoteName(name)} ${rest}`,
    inFiles,
    onServer,
  });
  const missing = (actual: Publication, member: string, at: Span): Description => ({
    ...about(actual, '', at, actual.named.span),
    message: `The migrations put ${member} in publication ${quoteName(actual.name)}, but it is not there on ${server}.`,
  });
  const extra = (actual: Publication, member: string, at: Span): Description =>
    about(actual, `has ${member} on ${server}, but no migration puts it there.`, undefined, at);

  switch (difference.kind) {
    case 'publication-missing':
      return about(difference.expected, `is in the migrations, but not on ${server}.`, difference.expected.named.span);
    case 'publication-extra': {
      const { actual } = difference;
      const rest = `is on ${server}, for ${contentsOf(actual)}, but not in the migrations.`;
      return about(actual, rest, undefined, actual.named.span);
    }
    case 'all-tables': {
      const { expected, actual } = difference;
      const rest = `is for ${contentsOf(actual)} on ${server}, but for ${contentsOf(expected)} in the migrations.`;
      return about(actual, rest, (expected.allTables ?? expected.named).span, actual.named.span);
    }
    case 'option': {
      const { expected, actual } = difference;
      const rest = `has ${actual.option} = ${actual.value} on ${server}, but ${expected.value} in the migrations.`;
      const inFiles = expected.source?.option.span ?? expected.publication.named.span;
      return about(actual.publication, rest, inFiles, actual.publication.named.span);
    }
    case 'table-missing':
      return missing(
        difference.actual,
        `table ${displayName(difference.expected.table)}`,
        difference.expected.site.span,
      );
    case 'table-extra': {
      const { publication, table, site } = difference.actual;
      return extra(publication, `table ${displayName(table)}`, site.span);
    }
    case 'schema-missing':
      return missing(difference.actual, `schema ${quoteName(difference.schema)}`, difference.site.span);
    case 'schema-extra':
      return extra(difference.actual, `schema ${quoteName(difference.schema)}`, difference.site.span);
    case 'row-filter':
    case 'column-list': {
      const { publication, table } = difference.actual;
      const describe = difference.kind === 'row-filter' ? describeFilter : describeColumnList;
      const [expected, actual] = [describe(difference.expected), describe(difference.actual)];
      return {
        ...about(publication, '', expected.span, actual.span),
        message: `In publication ${quoteName(publication.name)}, ${displayName(table)} has ${actual.text} on ${server}, but ${expected.text} in the migrations.`,
      };
    }
    case 'subscription-missing': {
      const { expected } = difference;
      const message = `Subscription ${quoteName(expected.name)} is in the migrations, but not on ${server}.`;
      return { object: subscriptionObject(expected), message, inFiles: expected.named.span };
    }
    case 'subscription-extra': {
      const { actual } = difference;
      const message = `Subscription ${quoteName(actual.name)} is on ${server}, but not in the migrations.`;
      return { object: subscriptionObject(actual), message, onServer: actual.named.span };
    }
    case 'subscription-setting': {
      const { actual, setting, inFiles, onServer, site } = difference;
      return {
        object: subscriptionObject(actual),
        message: `Subscription ${quoteName(actual.name)} ${describeSetting(setting, onServer)} on ${server}, but ${describeSetting(setting, inFiles)} in the migrations.`,
        inFiles: site.span,
        onServer: actual.named.span,
      };
    }
    case 'identity': {
      const { expected, actual } = difference;
      const sameForm = identityForm(expected) === identityForm(actual);
      return {
        object: tableObject(actual),
        message: `The replica identity of ${displayName(actual)} is ${describeIdentity(actual, sameForm)} on ${server}, but ${describeIdentity(expected, sameForm)} in the migrations.`,
        inFiles: (expected.identity.site ?? expected.created)?.span,
        onServer: (actual.identity.site ?? actual.created)?.span,
      };
    }
  }
}

function describeSetting(setting: string, value: string): string {
  if (setting === 'enabled') return value === 'true' ? 'is enabled' : 'is disabled';
  return setting === 'publications' ? `reads ${value}` : `has ${setting} = ${value}`;
}

function describeFilter({ filter, site }: PublicationTable): { text: string; span: Span } {
  if (!filter) return { text: 'no row filter', span: site.span };
  const { span } = filter.expression;
  return { text: `the filter ${textOf(span).replace(/\s+/g, ' ')}`, span };
}

function describeColumnList({ columns, item, site }: PublicationTable): { text: string; span: Span } {
  return {
    text: columns ? `the columns (${columnList(columns)})` : 'no column list',
    span: item.columns?.span ?? site.span,
  };
}

function describeIdentity(table: Table, withKey: boolean): string {
  const key = identityIndex(table);
  const columns = key && !key.isOpaque ? ` (${columnList(keyColumnsOf(key))})` : '';
  if (identityForm(table) === 'index' && key) return `USING INDEX ${quoteName(key.name)}${columns}`;
  if (!withKey) return identityForm(table).toUpperCase();
  return key ? `the primary key${columns}` : 'DEFAULT without a usable primary key';
}

const SHOWN_MEMBERS = 3;

function contentsOf({ allTables, publicationTables, schemas }: Publication): string {
  if (allTables) return 'all tables';
  const members = [
    ...schemas.values().map(({ schema }) => `schema ${quoteName(schema.name)}`),
    ...publicationTables.values().map(({ table }) => displayName(table)),
  ];
  const more = members.length > SHOWN_MEMBERS ? ` and ${members.length - SHOWN_MEMBERS} more` : '';
  return members.slice(0, SHOWN_MEMBERS).join(', ') + more || 'no table';
}
