import type pg from 'pg';

/** A column's text, null, or undefined for a large value that pgoutput left out as unchanged. */
export type Row = (string | null | undefined)[];

export interface RowChange {
  schema: string;
  table: string;
  before: Row | undefined;
  after: Row | undefined;
}

/** Takes the inserts, updates and deletes that wait in a pgoutput slot. */
export async function takeChanges(client: pg.Client, slot: string, publication: string): Promise<RowChange[]> {
  const { rows } = await client.query(
    `SELECT data FROM pg_logical_slot_get_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', $2)`,
    [slot, publication],
  );
  const relations = new Map<number, { schema: string; table: string }>();
  return rows.flatMap(({ data }: { data: Buffer }) => {
    const kind = data.toString('latin1', 0, 1);
    if (kind === 'R') {
      const [schema = '', table = ''] = data.toString('utf8', 5).split('\0');
      relations.set(data.readUInt32BE(1), { schema, table });
    }
    if (!'IUD'.includes(kind)) return [];
    const tuples = tuplesIn(data.subarray(5));
    return { ...relations.get(data.readUInt32BE(1))!, before: tuples.O ?? tuples.K, after: tuples.N };
  });
}

/** By their tags: the old key, the old row, the new row. */
function tuplesIn(data: Buffer): Partial<Record<string, Row>> {
  const tuples: Record<string, Row> = {};
  for (let at = 0; at < data.length;) {
    const row: Row = (tuples[data.toString('latin1', at, at + 1)] = []);
    const count = data.readUInt16BE(at + 1);
    at += 3;
    while (row.length < count) {
      const form = data.toString('latin1', at, ++at);
      const end = form === 't' ? at + 4 + data.readUInt32BE(at) : at;
      row.push(form === 't' ? data.toString('utf8', at + 4, end) : form === 'n' ? null : undefined);
      at = end;
    }
  }
  return tuples;
}
