import { groupBy } from '../base/collections';
import type { Catalog } from '../catalog/model/catalog';
import type { Site, Table } from '../catalog/model/objects';
import { serverOf } from '../catalog/replay/databases';
import type { QualifiedName } from '../sql/command';
import { type AccessChange, readAccess } from '../sql/read/access';
import type { Topology } from './topology';

/** Row security that hides rows of a table from a role. */
export interface HiddenRows {
  /** The ENABLE ROW LEVEL SECURITY clause. */
  readonly enabled: Site;
  readonly roleCreated: Site;
  /** The last statement that set the role's attributes. */
  readonly roleAltered: Site;
  /** A restrictive policy applies, so that no further policy would show all rows. */
  readonly isRestricted: boolean;
}

interface Role {
  created: Site | undefined;
  altered?: Site;
  readonly attributes: Set<string>;
  readonly groups: Set<string>;
  mayOwn: boolean;
  failsLoudly?: boolean;
}

interface Policy {
  readonly isRestrictive: boolean;
  readonly isForReads: boolean;
  readonly roles: readonly string[];
  readonly showsAll: boolean | undefined;
}

interface Protection {
  enabled?: Site;
  isForced?: boolean;
  owner?: string;
  readonly policies: Map<string, Policy>;
}

// Dynamic SQL with such words may show a role every row, under names that the replay does not know.
const MAY_LIFT =
  /\bexecute\b[^;]*\b(?:policy\b[^;]*\btrue|bypassrls|superuser|disable\s+row|no\s+force|owner\s+to|row_security)\b/i;
// Memberships that make no role an owner.
const BUILT_IN_GROUP = /^(?:pg_(?!database_owner)|rds_(?:replication|iam)$|public$)/;

/** Who may read which rows on one node, as the files leave that. */
export class RowSecurity {
  readonly #roles = new Map<string, Role>();
  readonly #tables = new Map<Table, Protection>();
  readonly #isUnknown: boolean;
  #failsLoudly = false;

  constructor({ catalogs, deployment }: Topology, catalog: Catalog) {
    // Roles belong to the server, and tables to one of its databases.
    const statements = catalogs
      .filter(({ node }) => serverOf(node) === serverOf(catalog.node))
      .flatMap(({ accessStatements }) => accessStatements)
      .sort((first, second) => first.site.execution.order - second.site.execution.order);
    const tableAt = tableFinder(catalog);
    for (const { site, searchPath } of statements) {
      for (const change of readAccess(site.execution.statement)) {
        if (!('table' in change)) this.#changeRoles(change, site);
        const table =
          'table' in change && site.execution.node === catalog.node && tableAt(change.table, searchPath, site);
        if (table) this.#changeTable(table, change, site);
      }
    }
    const texts = [
      ...deployment.executions.flatMap(({ statement: { command, text } }) => (command.kind === 'do' ? text : [])),
      ...catalog.routines.values().map(({ definition }) => definition.text),
    ];
    this.#isUnknown = texts.some((text) => MAY_LIFT.test(text));
  }

  /** Undefined where the role sees every row or fails loudly, and where the files cannot tell. */
  hiddenFrom(name: string, table: Table): HiddenRows | undefined {
    const { created: roleCreated, altered, attributes, failsLoudly = this.#failsLoudly } = this.#role(name);
    const { enabled, isForced, owner, policies } = this.#protectionOf(table);
    if (!roleCreated || !enabled || !table.created || failsLoudly || this.#isUnknown) return undefined;
    if (attributes.has('superuser') || attributes.has('bypassrls')) return undefined;

    const actsAs = new Set([name]);
    for (const each of actsAs) for (const group of this.#role(each).groups) actsAs.add(group);
    const mayOwn = (each: string): boolean =>
      each === owner || this.#role(each).mayOwn || (!this.#role(each).created && !BUILT_IN_GROUP.test(each));
    if (!isForced && [...actsAs].some(mayOwn)) return undefined;

    const applying = [...policies.values()].filter(
      ({ isForReads, roles }) => isForReads && roles.some((each) => each === 'public' || actsAs.has(each)),
    );
    const isRestricted = applying.some(({ isRestrictive, showsAll }) => isRestrictive && showsAll === false);
    const seesAll = !isRestricted && applying.some(({ isRestrictive, showsAll }) => !isRestrictive && showsAll);
    return seesAll ? undefined : { enabled, roleCreated, roleAltered: altered ?? roleCreated, isRestricted };
  }

  #role(name: string): Role {
    const role = this.#roles.get(name) ?? {
      created: undefined,
      attributes: new Set(),
      groups: new Set(),
      mayOwn: false,
    };
    this.#roles.set(name, role);
    return role;
  }

  #protectionOf(table: Table): Protection {
    const protection = this.#tables.get(table) ?? { policies: new Map() };
    this.#tables.set(table, protection);
    return protection;
  }

  #changeRoles(change: AccessChange, site: Site): void {
    if (change.kind === 'role-gone') this.#roles.delete(change.role);
    else if (change.kind === 'may-own') this.#role(change.role).mayOwn = true;
    else if (change.kind === 'membership')
      this.#role(change.member).groups[change.isGranted ? 'add' : 'delete'](change.group);
    else if (change.kind === 'setting') {
      if (change.role === undefined) this.#failsLoudly = change.isOff;
      else this.#role(change.role).failsLoudly = change.isOff;
    } else if (change.kind === 'role') {
      const role = this.#role(change.role);
      if (change.isCreation) role.created ??= site;
      role.altered = site;
      for (const word of change.attributes) {
        role.attributes.delete(word.replace(/^no/, ''));
        role.attributes.add(word);
      }
    }
  }

  #changeTable(table: Table, change: AccessChange, { execution }: Site): void {
    const protection = this.#protectionOf(table);
    const { policies } = protection;
    if (change.kind === 'owner') protection.owner = change.role;
    else if (change.kind === 'force') protection.isForced = change.isOn;
    else if (change.kind === 'row-security')
      protection.enabled = change.isOn ? (protection.enabled ?? { span: change.span, execution }) : undefined;
    else if (change.kind === 'drop-policy') policies.delete(change.name);
    else if (change.kind === 'policy') policies.set(change.name, { ...change, roles: change.roles ?? ['public'] });
    else if (change.kind === 'alter-policy') {
      const policy = policies.get(change.name);
      if (!policy) return;
      const { name, newName = name, roles = policy.roles, showsAll = policy.showsAll } = change;
      policies.delete(name);
      policies.set(newName, { ...policy, roles, showsAll });
    }
  }
}

/** Gives a lookup of the table, among those that are left at the end, that a name meant when a statement ran. */
function tableFinder(catalog: Catalog): (name: QualifiedName, path: readonly string[], at: Site) => Table | undefined {
  const renames = groupBy(
    catalog.events.filter((event) => event.kind === 'table-renamed'),
    ({ table }) => table,
  );
  const names = catalog.tables().flatMap((table) => {
    const ends = renames.get(table) ?? [];
    return [...ends, { schema: table.schema.name, name: table.name, site: undefined }].map(
      ({ schema, name, site }, at) => ({
        table,
        schema,
        name,
        from: (ends[at - 1]?.site ?? table.created)?.execution.order ?? -Infinity,
        until: site?.execution.order ?? Infinity,
      }),
    );
  });
  const byName = groupBy(names, ({ name }) => name);
  return ({ schema, name }, path, { execution: { order } }) => {
    const then = byName.get(name)?.filter(({ from, until }) => from < order && order < until) ?? [];
    return (schema === undefined ? path : [schema]).flatMap((each) => then.filter((had) => had.schema === each))[0]
      ?.table;
  };
}
