import type { JSX } from 'preact';
import type { Welcome } from '../src/panel/messages';
import { Button, Section } from './controls';

export function WelcomePage({ isTrusted, connections }: Welcome): JSX.Element {
  return (
    <main class="welcome">
      <h1>Why does this stream lag?</h1>
      <p>
        Replint samples the walsender and the apply worker, names the stage that limits each logical replication stream,
        and says what will and will not help. It only reads.
      </p>
      <Section title="Watch a server">
        {isTrusted ? (
          <div class="buttons">
            {connections.map(({ id, name }) => (
              <Button key={id} label={name} icon="plug" request={{ type: 'watch', id }} />
            ))}
            <Button label="Add Connection" look="primary" request={{ type: 'command', name: 'addConnection' }} />
          </div>
        ) : (
          <p class="muted">Replint connects to no server in Restricted Mode. Trust this workspace first.</p>
        )}
      </Section>
      <Section title="Look at a recording">
        <div class="buttons">
          <Button
            label="Open Example Recording"
            icon="play"
            request={{ type: 'command', name: 'openExampleRecording' }}
          />
          <Button label="Open Recording" icon="open" request={{ type: 'command', name: 'openRecording' }} />
        </div>
      </Section>
    </main>
  );
}
