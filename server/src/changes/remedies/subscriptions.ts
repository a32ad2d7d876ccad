import { listOf } from '../../base/wording';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { doStatement } from '../plpgsql';
import { runStep, type Step, waitStep } from '../step';

/** A subquery for the oids of these subscriptions of the current database. */
export function subscriptionOids(names: readonly string[]): string {
  return `SELECT s.oid FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid
    WHERE datname = current_database() AND subname IN (${names.map(quoteLiteral).join(', ')})`;
}

export function alterSubscriptions(names: readonly string[], action: string): string {
  return names.map((name) => `ALTER SUBSCRIPTION ${quoteName(name)} ${action};`).join('\n');
}

/** Disables subscriptions and waits for their workers to go. One inside a long transaction has to be told to. */
export function stopSubscriptions(names: readonly string[], why: string, node = 'subscriber'): Step[] {
  const stop = doStatement(`DECLARE
  stopping oid[] := ARRAY(${subscriptionOids(names)});
BEGIN
  WHILE EXISTS (SELECT FROM pg_stat_subscription WHERE subid = ANY (stopping) AND pid IS NOT NULL) LOOP
    BEGIN
      PERFORM pg_terminate_backend(pid) FROM pg_stat_subscription WHERE subid = ANY (stopping);
    EXCEPTION WHEN insufficient_privilege THEN NULL;
    END;
    PERFORM pg_sleep(0.1);
  END LOOP;
END`);
  return [
    runStep(node, alterSubscriptions(names, 'DISABLE'), `Disables ${listOf(names.map(quoteName))}. ${why}`),
    waitStep(node, stop, 'Ends the workers. What they had not committed is sent again later.'),
  ];
}

export function enableSubscriptions(names: readonly string[], node = 'subscriber'): Step[] {
  const why = `Enables ${listOf(names.map(quoteName))}. A stream goes on from where its slot stands.`;
  return [runStep(node, alterSubscriptions(names, 'ENABLE'), why)];
}
