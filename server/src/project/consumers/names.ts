const EXTERNAL_CONSUMER =
  /^(?:supabase_realtime|electric_publication|dbz_|sequin_|peerflow_pub|peerdb_|clickpipes|powersync$|_?zero_|airbyte_)|debezium|cdc|outbox|datastream/i;

/** Supabase creates this one before any migration runs. */
export const PLATFORM_PUBLICATION = 'supabase_realtime';

/** Whether a publication has a name that a consumer other than PostgreSQL gives its own. */
export function namesExternalConsumer(publication: string): boolean {
  return EXTERNAL_CONSUMER.test(publication);
}
