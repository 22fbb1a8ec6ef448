import type { OAuthClientProvider, OAuthDiscoveryState } from '@modelcontextprotocol/client';
import type { BrowserReturn } from './browser-return.ts';
import type { Saved } from './saved.ts';

/** The SDK's view of one sign-in or refresh. What it obtains goes into `draft`, and `show` gets the page to visit. */
export function providerFor(
  draft: Saved,
  back: Pick<BrowserReturn, 'url' | 'state'>,
  isRegistered: boolean,
  show: (page: URL) => void,
): OAuthClientProvider {
  let verifier = '';
  let discovered: OAuthDiscoveryState | undefined;
  return {
    redirectUrl: back.url,
    clientMetadata: {
      client_name: 'askfirst',
      redirect_uris: [back.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    // An organisation that registers its clients consents for its users, and may forbid asking them.
    skipOfflineAccessConsentPrompt: isRegistered,
    state: () => back.state,
    clientInformation: () => draft.client,
    saveClientInformation(client) {
      draft.client = client;
    },
    tokens: () => draft.tokens,
    saveTokens(tokens) {
      draft.tokens = tokens;
    },
    invalidateCredentials() {
      draft.tokens = undefined;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    discoveryState: () => discovered,
    saveDiscoveryState(state) {
      discovered = state;
    },
    redirectToAuthorization: show,
  };
}
