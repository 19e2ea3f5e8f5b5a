// The child's life.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, createReadStream, mkdtempSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { test } from 'node:test';

import { Glovebox, GloveboxError, inspect } from 'glovebox';

import { children, eventually, hasEnded, PHOTO, REPORT, SLOW } from './support.js';

async function started(call) {
  const others = children();
  await call();
  const added = children().filter((pid) => !others.includes(pid));
  assert.equal(added.length, 1);
  return added[0];
}

function script(code, env = {}) {
  const file = join(mkdtempSync('script'), 'main.js');
  writeFileSync(file, `import * as glovebox from 'glovebox'; const photo = ${JSON.stringify(PHOTO)}; ${code}`);
  return spawn(process.execPath, [file], { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'inherit'] });
}

test('first calls share one child, which gets settings and no secret', async (context) => {
  const variables = { DATABASE_URL: 'sesame', GLOVEBOX_TOKEN: 'sesame', GLOVEBOX_ACCEPT: 'jpeg' };
  Object.assign(process.env, variables);
  context.after(() => Object.keys(variables).forEach((name) => delete process.env[name]));
  const box = new Glovebox({ watermarks: { logo: PHOTO }, fontDirs: [], helpers: [] });
  const child = await started(() => Promise.all([box.inspect(PHOTO), box.convert(PHOTO, { watermark: 'logo' })]));
  assert.doesNotMatch(readFileSync(`/proc/${child}/environ`, 'utf8'), /sesame/);
  await assert.rejects(box.inspect(REPORT), { kind: 'unsupported' });
  await box.close();
  assert(hasEnded(child));
});

test('a start that fails says why', async (context) => {
  await assert.rejects(new Glovebox({ maxInput: 'much' }).inspect(PHOTO), { kind: 'usage', message: /max-input/ });
  await assert.rejects(new Glovebox({ require: 'cgroup' }).inspect(PHOTO), { kind: 'sandbox', message: /cgroup/ });
  process.env.GLOVEBOX_WORKER = '/missing';
  context.after(() => delete process.env.GLOVEBOX_WORKER);
  await assert.rejects(new Glovebox().inspect(PHOTO), { kind: 'sandbox', message: /ENOENT/ });
});

test('one that dies is replaced', async () => {
  const box = new Glovebox();
  let child = await started(() => box.inspect(PHOTO));
  process.kill(child, 'SIGKILL');
  child = await started(() => box.inspect(PHOTO));
  process.kill(child, 'SIGKILL');
  await eventually(() => hasEnded(child));
  await started(() => box.inspect(createReadStream(PHOTO)));
  await box.close();
});

test('a signal ends the job', async () => {
  const box = new Glovebox({ jobs: 1, queue: 0, timeout: '1h' });
  const isBusy = () => box.inspect(PHOTO).then(() => false, ({ kind }) => kind === 'busy');
  const control = new AbortController();
  // Our own probe may have taken its place.
  const slow = () => box.convert(SLOW, { pages: 11, signal: control.signal });
  const persist = () => slow().catch((error) => (error.kind === 'busy' ? persist() : error));
  const job = persist();
  await eventually(isBusy);
  control.abort('enough');
  const { name, kind, cause } = await job;
  assert.deepEqual([name, kind, cause], ['AbortError', 'cancelled', 'enough']);
  await eventually(async () => !(await isBusy()));
  await assert.rejects(slow(), { kind: 'cancelled' });
  await box.close();
});

test('stalled streams hold up nobody', async () => {
  const controls = Array.from({ length: 300 }, () => new AbortController());
  const stalled = Promise.allSettled(controls.map(({ signal }) => inspect(new PassThrough(), { signal })));
  assert.equal((await inspect(PHOTO)).format, 'jpeg');
  controls.forEach((control) => control.abort());
  assert((await stalled).every(({ reason }) => reason.kind === 'cancelled'));
});

for (const isKilled of [false, true]) {
  test(`it ends with a parent that ${isKilled ? 'is killed' : 'has no more to do'}, and leaves nothing`, async () => {
    const TMPDIR = mkdtempSync(join(tmpdir(), 't'));
    const parent = script('await glovebox.inspect(photo); console.log(); process.stdin.resume();', { TMPDIR });
    await once(parent.stdout, 'data');
    const [child] = children(parent.pid);
    assert(child && readdirSync(TMPDIR).length === 1);
    if (isKilled) parent.kill('SIGKILL');
    else parent.stdin.end();
    assert.deepEqual(await once(parent, 'exit'), isKilled ? [null, 'SIGKILL'] : [0, null]);
    await eventually(() => hasEnded(child));
    rmdirSync(TMPDIR);
  });
}

test('a lack of descriptors does not end the child', async () => {
  const parent = script(`
    import { closeSync, createReadStream, openSync } from 'node:fs';
    import { execFileSync } from 'node:child_process';
    const child = () => execFileSync('pgrep', ['-P', String(process.pid), '-f', 'attached']).toString();
    await glovebox.inspect(photo);
    const [before, stream, held] = [child(), new Blob(['x']).stream(), []];
    execFileSync('prlimit', ['--nofile=64', '--pid', String(process.pid)]);
    try { for (;;) held.push(openSync(photo)); } catch {}
    const { kind } = await glovebox.inspect(stream).catch((error) => error);
    held.forEach((fd) => closeSync(fd));
    await glovebox.inspect(createReadStream(photo));
    console.log(kind, String(child() === before));`);
  assert.equal((await parent.stdout.toArray()).join(''), 'io true\n');
});

test('the workers of a cluster each convert, and end', async () => {
  const primary = script(`
    import cluster from 'node:cluster';
    await glovebox.inspect(photo);
    if (cluster.isPrimary) [1, 2].forEach((WIDTH) => cluster.fork({ WIDTH }));
    else console.log(String((await glovebox.convert(photo, { width: process.env.WIDTH })).width)), process.disconnect();`);
  const [said, [status]] = await Promise.all([primary.stdout.toArray(), once(primary, 'exit')]);
  assert.deepEqual([said.join('').trim().split('\n').sort(), status], [['1', '2'], 0]);
});

test('a module that is loaded again keeps its child and its errors', async () => {
  await inspect(PHOTO);
  const before = children();
  cpSync('node_modules/glovebox/packages/node/dist', 'reloaded', { recursive: true });
  const again = await import('../reloaded/index.js');
  assert.notEqual(again.GloveboxError, GloveboxError);
  await assert.rejects(again.inspect(Buffer.alloc(1)), again.GloveboxError);
  assert(children().every((pid) => before.includes(pid)));
});
