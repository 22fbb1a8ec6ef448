import { ToolError } from '../errors.ts';
import { isLoopback } from '../transport/http/site.ts';
import { isSecret, present } from './credentials.ts';
import type { ServerObject } from './document.ts';
import type { OpenApiOptions } from './options.ts';

function hasCredentials({ headers, query }: OpenApiOptions): boolean {
  return [headers, query].some(
    (values) =>
      typeof values === 'function' ||
      Object.entries(present(values)).some(([name, value]) => isSecret(name, value)),
  );
}

/** Where an operation's requests go. `location` is where the document came from. */
export function baseUrlOf(
  server: ServerObject | undefined,
  location: URL | undefined,
  options: OpenApiOptions,
): URL {
  const origin = location?.protocol === 'file:' ? undefined : location;
  const listed = String(server?.url ?? '/').replace(
    /\{([^}]+)\}/g,
    (all, name: string) => server?.variables?.[name]?.default ?? all,
  );
  const isGiven = options.baseUrl !== undefined;
  const url = isGiven
    ? URL.parse(String(options.baseUrl))
    : /[{}]/.test(listed)
      ? null
      : URL.parse(listed, origin?.href);
  if (!url || !/^https?:$/.test(url.protocol)) {
    const problem = isGiven
      ? 'That is no http or https address.'
      : 'The OpenAPI document names no whole address of its API.';
    throw new ToolError(`${problem} Give \`baseUrl\`, such as https://api.example.com/v1.`);
  }
  if (url.username || url.password)
    throw new ToolError(
      "The API's address holds a user or a password, which questions would show. Put them in `headers`.",
    );
  if (!hasCredentials(options)) return url;
  // Whoever can change a downloaded document must not get to choose where the credentials go.
  if (!isGiven && origin && url.origin !== origin.origin)
    throw new ToolError(
      `The document at ${origin.host} would have your credentials sent to ${url.host}. If that is right, give it as \`baseUrl\`.`,
    );
  if (url.protocol === 'http:' && !isLoopback(url.hostname) && !options.allowHttp)
    throw new ToolError(
      `Anyone on the way to ${url.host} could read the credentials. Use https, or set \`allowHttp\`.`,
    );
  return url;
}
