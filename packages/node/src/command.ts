#!/usr/bin/env node
// The `glovebox` command, for those who installed the package.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';

import { executable } from './executable.js';

try {
  const command = spawn(executable(), process.argv.slice(2), { stdio: 'inherit' });
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => command.kill(signal));
  // The terminal sends this one to both of us.
  process.on('SIGINT', () => undefined);
  const [status, signal] = (await once(command, 'exit')) as [number, null] | [null, NodeJS.Signals];
  process.exitCode = signal ? 128 + constants.signals[signal] : status;
} catch (error) {
  console.error(`glovebox: ${(error as Error).message}`);
  process.exitCode = 1;
}
