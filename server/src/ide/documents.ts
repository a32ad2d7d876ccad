import { declaresConsumers } from '../project/consumers/recognise';

/** The scheme of the read-only documents that hold a pulled catalog. */
export const AUDIT_SCHEME = 'replint-audit';

/** Whether a JSON, YAML, XML or properties file declares a consumer, or is a changelog of Liquibase's. */
export function dataConcernsReplication(path: string, text: string): boolean {
  return declaresConsumers(path, text) || text.includes('databaseChangeLog');
}
