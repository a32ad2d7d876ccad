const OTHER_PRODUCT =
  /^(?:supabase_realtime|electric_publication|sequin_|peerflow_pub|peerdb_|clickpipes|powersync$|_?zero_|airbyte_)|datastream/i;
const CONNECTOR = /^dbz_|debezium|cdc|outbox/i;

/** Supabase creates this one before any migration runs. */
export const PLATFORM_PUBLICATION = 'supabase_realtime';

/** Whether a publication has a name that a consumer whose config Replint does not read gives its own. */
export function namesOtherProduct(publication: string): boolean {
  return OTHER_PRODUCT.test(publication);
}

/** Whether it has a name that suggests a connector. That is a guess for projects that show no config. */
export function namesConnector(publication: string): boolean {
  return CONNECTOR.test(publication);
}
