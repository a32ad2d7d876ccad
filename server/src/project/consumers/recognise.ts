export const CONNECTOR_CLASS = 'io.debezium.connector.postgresql.PostgresConnector';
export const OPERATOR_GROUP = 'postgresql.cnpg.io/';

const CONFIG_FILE = /\.(?:json|ya?ml|properties)$/i;
const KUSTOMIZATION = /(?:^|[\\/])kustomization\.ya?ml$/i;
// The operator's own manifests and roles mention its group too, but not as their version.
const OPERATOR_RESOURCE = /apiVersion["']?\s*:\s*["']?postgresql\.cnpg\.io\//;

/** Whether a file of this name could declare a consumer. Only its text can tell. */
export function mayDeclareConsumers(path: string): boolean {
  return CONFIG_FILE.test(path);
}

/** Whether a file is worth parsing as the config of a connector or an operator. */
export function declaresConsumers(path: string, text: string): boolean {
  return mayDeclareConsumers(path) && (text.includes(CONNECTOR_CLASS) || OPERATOR_RESOURCE.test(text));
}

export function isKustomization(path: string): boolean {
  return KUSTOMIZATION.test(path);
}
