/**
 * The engine's options in a reader. It sizes its heap by the machine's memory, and would hold twice as much garbage.
 * In so small a heap it would then go through everything in every other collection, which doubles the time of a scan.
 * So it is left to collect young garbage, and `collectAfter` sees to the rest.
 */
export const HEAP_OPTIONS: Readonly<Record<string, string>> = {
  BUN_JSC_forceRAMSize: String(64 << 20),
  BUN_JSC_minEdenToOldGenerationRatio: '0.1',
};

const COLLECT_EVERY = 16 << 20;
const inReader = Object.keys(HEAP_OPTIONS).every((name) => name in process.env);
let parsed = 0;

/** Notes that this thread has parsed some bytes, and collects all garbage once they are many. */
export function collectAfter(bytes: number): void {
  parsed += bytes;
  if (!inReader || parsed < COLLECT_EVERY) return;
  parsed = 0;
  Bun.gc(true);
}
