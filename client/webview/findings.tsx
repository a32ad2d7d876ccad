import type { JSX } from 'preact';
import type { AuditState } from '../src/panel/messages';
import { Button, Section } from './controls';
import { Icon } from './icon';

export function Findings({ audit }: { audit: AuditState }): JSX.Element {
  return (
    <Section title="Findings" actions={<Button label="Audit" icon="audit" request={{ type: 'audit' }} />}>
      <div role="status">
        {audit.status === 'none' && <p class="muted">An audit runs Replint’s rules on the servers’ own catalogs.</p>}
        {audit.status === 'running' && <p class="muted">Reading the catalogs…</p>}
        {audit.status === 'failed' && <p>The audit failed. {audit.message}</p>}
        {audit.status === 'done' && audit.total + audit.caveats.length === 0 && <p>No findings.</p>}
      </div>
      {audit.status === 'done' && (
        <>
          <ul class="marked">
            {audit.caveats.map((text) => (
              <li key={text}>
                <Icon name="warning" />
                <p>{text}</p>
              </li>
            ))}
            {audit.findings.map(({ index, rule, severity, message, alike }) => (
              <li key={index}>
                <Icon name={severity} />
                <p>
                  {message} <Button look="link" label={rule} request={{ type: 'openAudit', finding: index }} />
                  {alike > 0 && <span class="muted"> and {alike} more like it</span>}
                </p>
              </li>
            ))}
          </ul>
          <p class="muted">
            {audit.total > audit.findings.length && `${audit.findings.length} of ${audit.total} findings. `}
            From the <Button look="link" label="catalogs" request={{ type: 'openAudit' }} /> at{' '}
            {new Date(audit.time).toLocaleTimeString()}.
          </p>
        </>
      )}
    </Section>
  );
}
