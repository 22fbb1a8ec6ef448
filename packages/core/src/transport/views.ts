import { CLIENT_CAPABILITIES_META_KEY, type ClientCapabilities } from '@modelcontextprotocol/server';
import { VIEW_TYPE, VIEWS_EXTENSION } from '../define/view.ts';
import { isRecord } from '../text/json.ts';

/** Whether a client with these capabilities shows views. */
export function showsViews(capabilities: ClientCapabilities | undefined): boolean {
  const declared = capabilities?.extensions?.[VIEWS_EXTENSION];
  return isRecord(declared) && (!Array.isArray(declared.mimeTypes) || declared.mimeTypes.includes(VIEW_TYPE));
}

/**
 * Whether a message declares views. They are resources, and a server that has no others declares resources
 * only to such a client, which must be known before the SDK has read the message.
 */
export function declaresViews(message: unknown): boolean {
  return showsViews(capabilitiesIn(message));
}

/** What a message says that its client can do. */
export function capabilitiesIn(message: unknown): ClientCapabilities | undefined {
  if (!isRecord(message) || !isRecord(message.params)) return undefined;
  const { capabilities, _meta } = message.params;
  const declared =
    message.method === 'initialize' ? capabilities : isRecord(_meta) && _meta[CLIENT_CAPABILITIES_META_KEY];
  return isRecord(declared) ? declared : undefined;
}
