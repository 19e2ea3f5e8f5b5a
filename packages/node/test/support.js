import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';

export const fixture = (name) => resolve('fixtures', name);
export const PHOTO = fixture('library/photo.jpg');
export const REPORT = fixture('library/report.pdf');
export const LOCKED = fixture('cases/pdf_password_given.pdf');
// Its page 11 takes minutes.
export const SLOW = fixture('reports/pdf_blank_pages_then_slow.pdf');
export const COMMAND = resolve('node_modules/.bin/glovebox');

export async function eventually(poll) {
  for (const deadline = Date.now() + 60_000; !(await poll()); await setTimeout(20)) {
    assert(Date.now() < deadline, 'it never came to pass');
  }
}

function proc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

const state = (pid) => proc(pid, 'stat').replace(/.*\) /, '').split(' ');

export function hasEnded(pid) {
  const fields = state(pid);
  // Its first thread can end before the others.
  return fields[0] === '' || (fields[0] === 'Z' && fields[17] === '1');
}

/** The running services that a process has started. */
export function children(parent = process.pid) {
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  return pids.filter((pid) => proc(pid, 'cmdline').split('\0').includes('--attached') && +state(pid)[1] === parent);
}

/** Starts a server that prints its address. */
export async function listening(command, args, options) {
  const server = spawn(command, args, options);
  const ended = once(server, 'exit');
  let said = '';
  server.stdout.on('data', (chunk) => (said += chunk));
  server.stderr.on('data', (chunk) => (said += chunk));
  const address = () => /http:\/\/127\.0\.0\.1:[1-9]\d*/.exec(said)?.[0];
  await eventually(() => address() || assert.equal(server.exitCode, null, said));
  return { url: address(), pid: server.pid, stop: () => (server.kill(), ended) };
}
