/** The variables that route a program's requests through a proxy. Programs differ on their case. */
export const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY'].flatMap((name) => [
  name,
  name.toLowerCase(),
]);

const NETWORK = [...PROXY_VARIABLES, 'SSL_CERT_FILE', 'SSL_CERT_DIR'];

/** What a cloud's own program needs to sign in. These choose a profile or name a file, and hold no key. */
export const CLOUD_VARIABLES = [
  'REQUESTS_CA_BUNDLE',
  'AWS_PROFILE',
  'AWS_DEFAULT_PROFILE',
  'AWS_REGION',
  'AWS_DEFAULT_REGION',
  'AWS_CONFIG_FILE',
  'AWS_SHARED_CREDENTIALS_FILE',
  'AWS_CA_BUNDLE',
  'AWS_ROLE_ARN',
  'AWS_ROLE_SESSION_NAME',
  'AWS_WEB_IDENTITY_TOKEN_FILE',
  'AWS_STS_REGIONAL_ENDPOINTS',
  'AWS_SDK_LOAD_CONFIG',
  'AWS_CONTAINER_CREDENTIALS_RELATIVE_URI',
  'AWS_CONTAINER_CREDENTIALS_FULL_URI',
  'AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE',
  'CLOUDSDK_CONFIG',
  'CLOUDSDK_ACTIVE_CONFIG_NAME',
  'CLOUDSDK_CORE_ACCOUNT',
  'CLOUDSDK_CORE_PROJECT',
  'CLOUDSDK_PYTHON',
  'CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE',
  'CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT',
  'GOOGLE_APPLICATION_CREDENTIALS',
  'GOOGLE_CLOUD_PROJECT',
  'USE_GKE_GCLOUD_AUTH_PLUGIN',
  'AZURE_CONFIG_DIR',
  'AZURE_TENANT_ID',
  'AZURE_CLIENT_ID',
  'AZURE_SUBSCRIPTION_ID',
  'AZURE_AUTHORITY_HOST',
  'AZURE_FEDERATED_TOKEN_FILE',
  'AAD_LOGIN_METHOD',
  'OCI_CLI_PROFILE',
  'OCI_CLI_CONFIG_FILE',
  'OCI_CLI_AUTH',
  'DIGITALOCEAN_CONTEXT',
];

/** What `systemctl --user` and its kin need to find this user's session. */
export const SESSION_VARIABLES = ['XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS'];

/** What git needs to download the files of Git LFS. */
export const GIT_VARIABLES = [
  ...NETWORK,
  'SSH_AUTH_SOCK',
  'XDG_CONFIG_HOME',
  'GIT_SSH_COMMAND',
  'GIT_SSL_CAINFO',
  ...CLOUD_VARIABLES,
];

/** What kubectl and its sign-in plugins need. A key or a token is passed on only through `secrets`, which masks it. */
export const KUBECTL_VARIABLES = [
  ...NETWORK,
  'KUBECONFIG',
  'KUBECACHEDIR',
  'XDG_CONFIG_HOME',
  'XDG_CACHE_HOME',
  ...CLOUD_VARIABLES,
];

/** The `user:password` of each proxy that has one, which a program may print with the proxy's address. */
export function proxyCredentials(): string[] {
  return PROXY_VARIABLES.flatMap((name) => /([^/]*:[^/]+)@/.exec(process.env[name] ?? '')?.[1] ?? []);
}

/** What ssh gets: all but the server's own settings, since an SSH config and its `ProxyCommand` may use any variable. */
export function sshEnvironment(): Record<string, string> {
  const all = Object.entries(process.env as Record<string, string>);
  return Object.fromEntries(all.filter(([name]) => !/^(SAFE_DEPLOY|ASKFIRST)_/.test(name)));
}
