// The one child that does a process's jobs: `glovebox serve --attached`.

import { type ChildProcess, spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import type { RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';

import { GloveboxError } from './error.js';
import { executable } from './executable.js';
import type { Service } from './link.js';
import { type ErrorKind, VARIABLES } from './types.js';

const DYING_MS = 200;

/** It ends when its stdin closes, which it does with this process at the latest. */
interface Running {
  process: ChildProcess;
  ended: Promise<unknown>;
  address: RequestOptions;
}

async function firstLine(input: Readable): Promise<string> {
  try {
    for await (const line of createInterface({ input })) return line;
    return '';
  } finally {
    input.destroy();
  }
}

async function start(flags: string[]): Promise<Running> {
  const program = executable();
  const inherited = VARIABLES.filter((name) => name in process.env).map((name) => [name, process.env[name]] as const);
  const env = { GLOVEBOX_LOG_LEVEL: 'warn', ...Object.fromEntries(inherited) };
  // In a session of its own, Ctrl-C does not end it before a parent that still has work to finish.
  const child = spawn(program, ['serve', '--attached', ...flags], { env, detached: true, stdio: ['pipe', 'pipe', 2] });
  const ended = new Promise<string>((resolve) => {
    child.on('error', (why) => resolve(why.message));
    child.on('exit', (status, signal) => resolve(`it ended with ${String(status ?? signal)}`));
  });
  const line = child.stdout ? await firstLine(child.stdout) : '';
  const { socket, error } = JSON.parse(line || '{}') as { socket?: string; error?: { kind: ErrorKind; message: string } };
  if (!socket) {
    throw new GloveboxError(error?.kind ?? 'sandbox', error?.message ?? `cannot start ${program}: ${await ended}`);
  }
  // One that was killed has left its folder.
  void ended.then(() => rmSync(dirname(socket), { recursive: true, force: true }));
  child.unref();
  (child.stdin as Socket).on('error', () => undefined).unref();
  return { process: child, ended, address: { socketPath: socket } };
}

export class Child implements Service {
  readonly #flags: string[];
  #starting: Promise<Running> | undefined;
  #running: Running | undefined;

  constructor(flags: string[]) {
    this.#flags = flags;
  }

  async address(): Promise<RequestOptions> {
    if (this.#running) return this.#running.address;
    this.#starting ??= start(this.#flags).finally(() => (this.#starting = undefined));
    this.#running = await this.#starting;
    return this.#running.address;
  }

  unreachable(address: RequestOptions): void {
    if (address === this.#running?.address) {
      this.#running.process.stdin?.destroy();
      this.#running = undefined;
    }
  }

  /** Only a child that is ending does that, and for a moment its socket may still take connections. */
  async brokeOff(): Promise<void> {
    await Promise.race([this.#running?.ended, setTimeout(DYING_MS)]);
  }

  async close(): Promise<void> {
    const running = this.#running ?? (await this.#starting?.catch(() => undefined));
    if (!running) return;
    running.process.ref();
    this.unreachable(running.address);
    await running.ended;
  }
}
