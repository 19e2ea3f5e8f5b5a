import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { GloveboxError } from './error.js';

const ELSEWHERE = 'run `glovebox serve` on Linux or in a container, and give its address as `url` or in GLOVEBOX_URL';

/** The one that GLOVEBOX_WORKER names, or that was built with this package, or that of the platform's package. */
export function executable(): string {
  if (process.platform !== 'linux') throw new GloveboxError('sandbox', `glovebox's sandbox needs Linux: ${ELSEWHERE}`);
  if (process.env.GLOVEBOX_WORKER) return process.env.GLOVEBOX_WORKER;
  const own = join(dirname(fileURLToPath(import.meta.url)), '../bin/glovebox');
  if (existsSync(own)) return own;
  const name = `@glovebox/linux-${process.arch}`;
  try {
    // Taken in this way, it is one that no bundler replaces.
    const { createRequire } = process.getBuiltinModule('node:module');
    return createRequire(import.meta.url).resolve(`${name}/bin/glovebox`);
  } catch (cause) {
    const fix = `install ${name}, or name one in GLOVEBOX_WORKER, or ${ELSEWHERE}`;
    throw new GloveboxError('sandbox', `there is no executable: ${fix}`, { cause });
  }
}
