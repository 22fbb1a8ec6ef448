#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// With no static import, even Node gets as far as saying that this needs Bun.
const [command, ...words] = process.argv.slice(2);
// A client waits for a hook before each of its calls, so that one skips the framework.
if (command === 'hook' && process.versions.bun && words.length > 0 && !words.includes('--help'))
  void import('./hooks/send.ts').then(async ({ sendEvent }) => process.exit(await sendEvent(words)));
else void import('@askfirst/cli').then(async ({ main }) => main((await import('./server.ts')).default));
