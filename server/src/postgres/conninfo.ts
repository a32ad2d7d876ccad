/** The error is libpq's, except that it never quotes text that could be part of a password. */
export type Conninfo = { parameters: Record<string, string> } | { error: string };

/** libpq's keywords, up to 18. */
const CONNECTION_KEYWORDS: ReadonlySet<string> = new Set(
  `service user password passfile channel_binding connect_timeout dbname host hostaddr port client_encoding options
  application_name fallback_application_name keepalives keepalives_idle keepalives_interval keepalives_count
  tcp_user_timeout sslmode sslnegotiation sslcompression sslcert sslkey sslcertmode sslpassword sslrootcert sslcrl
  sslcrldir sslsni requirepeer require_auth min_protocol_version max_protocol_version ssl_min_protocol_version
  ssl_max_protocol_version gssencmode krbsrvname gsslib gssdelegation replication target_session_attrs
  load_balance_hosts scram_client_key scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope
  sslkeylogfile requiressl`.split(/\s+/),
);

const URI = /^postgres(?:ql)?:\/\/(?:([^@/]*)@)?([^/?]*)(?:\/([^?]*))?(?:\?([^]*))?$/;

/** Reads a URI or a list of `keyword = value` as libpq does. Several hosts or ports come joined by commas. */
export function parseConninfo(text: string): Conninfo {
  const uri = URI.exec(text);
  try {
    return uri ? parseUri(uri) : parseKeywords(text);
  } catch (error) {
    if (error instanceof URIError) return { error: 'invalid percent-encoded token in URI' };
    throw error;
  }
}

function parseKeywords(text: string): Conninfo {
  const parameters: Record<string, string> = {};
  const pair = /\s*([^\s=]*)\s*(?:(=)\s*(?:'((?:[^'\\]|\\[^])*)('?)|((?:[^\s\\]|\\[^]?)*)))?\s*/y;
  // What follows a password may be the rest of it, so it is not quoted.
  const shown = (keyword: string): string =>
    /password/i.test(text.slice(0, pair.lastIndex)) || /[:@]/.test(keyword) ? '...' : keyword;
  while (text.slice(pair.lastIndex).trim() !== '') {
    const [, keyword = '', equals, quoted, closing, bare = ''] = pair.exec(text) ?? [];
    if (!equals) return { error: `missing "=" after "${shown(keyword)}" in connection info string` };
    if (closing === '') return { error: 'unterminated quoted string in connection info string' };
    if (!CONNECTION_KEYWORDS.has(keyword)) return { error: `invalid connection option "${shown(keyword)}"` };
    parameters[keyword] = (quoted ?? bare).replace(/\\([^]?)/g, '$1');
  }
  return { parameters };
}

function parseUri([, credentials, servers = '', database, query]: RegExpExecArray): Conninfo {
  const parameters: Record<string, string> = {};
  const set = (keyword: string, value: string | undefined): void => {
    if (value) parameters[keyword] = decodeURIComponent(value);
  };
  const [, user, password] = /^([^:]*)(?::([^]*))?$/.exec(credentials ?? '') ?? [];
  set('user', user);
  set('password', password);

  const addresses = servers.split(',').map((server) => /^(?:\[([^\]]+)\]|(?!\[)([^:]*))(?::([^]*))?$/.exec(server));
  if (addresses.includes(null)) return { error: 'invalid IPv6 host address in URI' };
  set('host', addresses.map((address) => address?.[1] ?? address?.[2]).join(','));
  set('port', addresses.map((address) => address?.[3] ?? '').join(','));
  set('dbname', database);

  for (const parameter of query ? query.replace(/&$/, '').split('&') : []) {
    const [name = '', value, extra] = parameter.split('=');
    if (value === undefined) return { error: 'missing key/value separator "=" in URI query parameter' };
    if (extra !== undefined) return { error: 'extra key/value separator "=" in URI query parameter' };
    const keyword = decodeURIComponent(name);
    if (keyword === 'ssl' && value === 'true') parameters.sslmode = 'require';
    else if (CONNECTION_KEYWORDS.has(keyword)) parameters[keyword] = decodeURIComponent(value);
    else return { error: `invalid URI query parameter: "${password || parameters.password ? '...' : keyword}"` };
  }
  return { parameters };
}
