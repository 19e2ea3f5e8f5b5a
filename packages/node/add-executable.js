// Puts the executable into a package that is made from the source: the one that GLOVEBOX_WORKER names, none if that
// is empty, or else a new build.

import { spawnSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** @returns {string} */
function compile() {
  const { status } = spawnSync('cargo', ['build', '--release', '--locked', '-p', 'glovebox-cli'], { stdio: 'inherit' });
  if (status !== 0) {
    console.error(
      'To install glovebox from its source takes Rust, cmake and nasm. Install the built packages instead, ' +
        'or set GLOVEBOX_WORKER to a glovebox executable, or to nothing for a client of a service.',
    );
    process.exit(1);
  }
  return join(process.env.CARGO_TARGET_DIR ?? 'target', 'release/glovebox');
}

const executable = process.env.GLOVEBOX_WORKER ?? (process.platform === 'linux' ? compile() : '');
rmSync('packages/node/bin', { recursive: true, force: true });
if (executable) cpSync(executable, 'packages/node/bin/glovebox', { dereference: true });
