import type { Notice } from '../diagnosis/diagnosis';
import { noticesOf } from '../diagnosis/notices';
import type { Side } from '../postgres/sides';
import { withSession } from './connection/session';
import type { Target } from './connection/target';
import { PublisherSampler } from './sampling/publisher';
import { SubscriberSampler } from './sampling/subscriber';

interface ConnectionTest {
  readonly label: string;
  readonly version: number;
  readonly notices: readonly Notice[];
}

/** Takes one sample, and says what would keep a diagnosis from being complete. Throws a ConnectionError. */
export function testConnection(side: Side, target: Target): Promise<ConnectionTest> {
  return withSession(target, {}, async (session) => {
    const sample =
      side === 'publisher'
        ? { publisher: await new PublisherSampler(session).sample(0) }
        : { subscriber: await new SubscriberSampler(session).sample(0) };
    return { label: session.label, version: session.version, notices: noticesOf(sample) };
  });
}
