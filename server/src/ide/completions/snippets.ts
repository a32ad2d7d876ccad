interface Snippet {
  readonly label: string;
  readonly detail: string;
  /** The first version that takes it. */
  readonly since: number;
  /** The text to insert, in LSP's snippet syntax. */
  readonly body: string;
}

const BUCKETS = [0, 1, 2, 3];

// A placeholder gets its default where it first stands, and is mirrored after that.
const splitPublications = BUCKETS.map((bucket) => {
  const [table, hash, key] =
    bucket === 0 ? ['${1:orders}', '${2|hashint8,hashint4,hashtext,uuid_hash|}', '${3:id}'] : ['${1}', '${2}', '${3}'];
  return `CREATE PUBLICATION ${table}_pub_${bucket} FOR TABLE \${1}\n  WHERE ((${hash}(${key}) & 3) = ${bucket}) WITH (publish = 'insert, update, delete');`;
});
const splitSubscriptions = BUCKETS.map((bucket) => {
  const connection = bucket === 0 ? '${5:host=publisher}' : '${5}';
  return `CREATE SUBSCRIPTION \${1}_sub_${bucket} CONNECTION '${connection}' PUBLICATION \${1}_pub_${bucket};`;
});

export const SNIPPETS: readonly Snippet[] = [
  {
    label: 'publication',
    detail: 'Publish a table',
    since: 10,
    body: "CREATE PUBLICATION ${1:orders_pub} FOR TABLE ${2:orders}\n  WITH (publish = '${3:insert, update, delete, truncate}');\n$0",
  },
  {
    label: 'subscription',
    detail: 'Subscribe to a publication',
    since: 10,
    body: "CREATE SUBSCRIPTION ${1:orders_sub}\n  CONNECTION '${2:host=publisher dbname=app user=replicator}'\n  PUBLICATION ${3:orders_pub};\n$0",
  },
  {
    label: 'split',
    detail: 'Spread a table that is not replicated yet over four subscriptions',
    since: 15,
    body: [...splitPublications, '', '-- replint-node ${4:subscriber}', ...splitSubscriptions, '$0'].join('\n'),
  },
];
