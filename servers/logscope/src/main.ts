#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// With no static import, even Node gets as far as saying that this needs Bun.
// Readers and their threads enter here too, and each would pay in time and memory for loading the server.
if (globalThis.Bun?.isMainThread === false)
  void import('./threads/worker.ts').then(({ serveParts }) => serveParts());
else if (process.send && process.argv[2] === 'reader')
  void import('./reader/reader.ts').then(({ serveJobs }) => serveJobs());
else void import('@askfirst/cli').then(async ({ main }) => main((await import('./server.ts')).default));
