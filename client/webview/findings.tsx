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
        {audit.status === 'done' && audit.total === 0 && <p>No findings.</p>}
      </div>
      {audit.status === 'done' && (
        <>
          <ul class="marked">
            {audit.findings.map(({ index, rule, severity, message }) => (
              <li key={index}>
                <Icon name={severity} />
                <p>
                  {message} <Button look="link" label={rule} request={{ type: 'openAudit', finding: index }} />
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
