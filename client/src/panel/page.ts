import { randomBytes } from 'node:crypto';

/** The panel's document. It holds no data: that arrives in messages, and is rendered as text. */
export function panelPage(cspSource: string, script: string, stylesheet: string): string {
  const nonce = randomBytes(16).toString('hex');
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${cspSource}; script-src 'nonce-${nonce}'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Replint</title>
    <link rel="stylesheet" href="${stylesheet}">
  </head>
  <body>
    <script nonce="${nonce}" src="${script}"></script>
  </body>
</html>`;
}
