// The four operations, with a child and with a service.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createReadStream, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Readable } from 'node:stream';
import { after, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { convert, Glovebox, GloveboxError, inspect } from 'glovebox';

import { COMMAND, fixture, listening, LOCKED, PHOTO, REPORT } from './support.js';

const photo = readFileSync(PHOTO);
const service = await listening(COMMAND, ['serve', '--listen', '0', '--token', 'sesame']);
after(service.stop);

test('one line gives what the command gives', async () => {
  const thumb = await convert(photo, { format: 'webp', width: 64 });
  assert.deepEqual(thumb.data, execFileSync(COMMAND, ['convert', PHOTO, '-o', '-', '--format=webp', '--width=64']));
  assert.deepEqual([thumb.width, thumb.height, thumb.warnings, thumb.facts.format], [64, 48, [], 'jpeg']);
  assert.deepEqual([thumb.format, thumb.mediaType, thumb.extension], ['webp', 'image/webp', 'webp']);
  assert.equal(createRequire(import.meta.url)('glovebox').convert, convert);
});

for (const [name, config] of [['a child', {}], ['a service', { url: service.url, token: 'sesame' }]]) {
  describe(`with ${name}`, () => {
    const box = new Glovebox(config);

    test('every shape of upload gives the same', async () => {
      const wanted = (await box.convert(photo, { width: 32 })).data;
      const [file, blob] = [await open(PHOTO), new File([photo], 'a.jpg')];
      const files = [PHOTO, pathToFileURL(PHOTO), file, file, blob, await blob.arrayBuffer(), new Uint8Array(photo)];
      const chunks = [photo.subarray(0, 9), Buffer.alloc(0), photo.subarray(9)];
      for (const source of [...files, createReadStream(PHOTO), blob.stream(), Readable.from(chunks)]) {
        assert.deepEqual((await box.convert(source, { width: 32 })).data, wanted);
      }
      await file.close();
    });

    test('options take JavaScript values', async () => {
      const options = { crop: [0, 0, 40, 20], rotate: 90, sharpen: true, maxBytes: '1MB', blur: undefined };
      const cut = await box.convert(photo, { ...options, placeholders: true });
      assert.deepEqual([cut.width, cut.height, cut.placeholders.dominant[0]], [40, 20, '#']);
      assert.equal((await box.convert(photo, { gravity: 'north' })).warnings[0].kind, 'option_ignored');
    });

    test('variants, pages and several files', async () => {
      const variants = { small_one: { width: 16 }, large: { width: 64, format: 'jpeg' } };
      const { small_one: small, large } = (await box.convert(photo, { format: 'png', variants })).variants;
      assert.deepEqual([small.mediaType, (await box.inspect(large.data)).width], ['image/png', 64]);
      const { outputs } = await box.convert(REPORT, { pages: [1, 3], width: 20 });
      assert.deepEqual(outputs.map(({ page }) => page), [1, 3]);
      const joined = await box.convert([photo, REPORT], { paper: 'a4', dpi: 20 });
      assert.equal((await box.inspect(joined.data)).pages, 1 + (await box.inspect(REPORT)).pages);
    });

    test('facts, text and sanitize', async () => {
      assert.equal((await box.inspect(REPORT)).pdf.pageSizes[0].first, 1);
      for (const file of [REPORT, fixture('reports/pdf_hyphenated.pdf')]) {
        assert.equal((await box.text(file)).text, execFileSync(COMMAND, ['text', file]).toString());
      }
      const word = (await box.text(REPORT, { words: true, pages: 3 })).pages[0].words[1];
      assert.deepEqual([word.text, word.quarterTurns], ['3', 0]);
      const clean = await box.sanitize(LOCKED, { password: 'test-user', dpi: 72 });
      assert(clean.removed.includes('encryption') && !(await box.inspect(clean.data)).pdf.encrypted);
    });

    test('errors are typed by kind', async () => {
      const page = Buffer.from('<!doctype html><html></html>');
      await assert.rejects(box.convert(page), { kind: 'unsupported', seems: 'html', transient: false });
      await assert.rejects(box.convert(page), GloveboxError);
      const faults = [
        ['corrupt', /./, photo.subarray(0, 2000), {}],
        ['password', /./, LOCKED, { password: ' wrong\r\n' }],
        ['limit', /`maxPixels`/, photo, { maxPixels: 10 }],
        ['usage', /`maxBytes`/, photo, { maxBytes: 'much' }],
        ['usage', /"widht"/, photo, { widht: 3 }],
        ['usage', /`width`/, photo, { width: '3&format=png' }],
        ['usage', /`fit`/, photo, { variants: { a: { fit: 'cover,format=png' } } }],
        ['usage', /undefined/, undefined, {}],
        ['usage', /encoding/, Readable.from(['text']), {}],
        ['io', /ENOENT/, 'missing', {}],
      ];
      for (const [kind, message, source, options] of faults) {
        await assert.rejects(box.convert(source, options), { kind, message });
      }
      await assert.rejects(box.convert(createReadStream('missing')), { code: 'ENOENT' });
      assert.equal((await box.inspect(photo)).format, 'jpeg');
    });
  });
}

test('an endless upload is refused', async () => {
  const endless = new Readable({ read: () => endless.push(Buffer.alloc(1 << 16)) });
  const small = new Glovebox({ maxInput: '1MB' });
  for (const source of [Buffer.alloc(8 << 20), endless]) {
    await assert.rejects(small.inspect(source), { kind: 'limit', message: /`maxInput`/ });
  }
});

test('more calls than the queue holds all get their own answers', async () => {
  const widths = Array.from({ length: 400 }, (_, n) => 1 + (n % 50));
  assert.deepEqual(await Promise.all(widths.map(async (width) => (await convert(photo, { width })).width)), widths);
});

test('streams of files wait their turn, and are closed if their call fails', async () => {
  const facts = await Promise.all(Array.from({ length: 400 }, () => inspect(createReadStream(PHOTO))));
  assert(facts.every(({ format }) => format === 'jpeg'));
  const unread = createReadStream(PHOTO);
  await assert.rejects(convert(unread, { signal: AbortSignal.abort() }), { kind: 'cancelled' });
  assert(unread.destroyed);
});

test('a service that refuses, or is gone', async () => {
  await assert.rejects(new Glovebox({ url: service.url }).inspect(photo), { kind: 'usage', message: /token/ });
  await assert.rejects(new Glovebox({ url: service.url, accept: 'png' }).inspect(photo), /own settings/);
  const other = await listening(COMMAND, ['serve', '--listen', '0']);
  const gone = new Glovebox({ url: other.url });
  await gone.inspect(photo);
  await other.stop();
  await assert.rejects(gone.inspect(photo), { kind: 'io', message: /cannot reach/ });
});

test('other systems are told of the service', async (context) => {
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  context.after(() => Object.defineProperty(process, 'platform', { value: 'linux' }));
  await assert.rejects(new Glovebox().inspect(photo), { kind: 'sandbox', message: /needs Linux.*GLOVEBOX_URL/ });
  assert.equal((await new Glovebox({ url: service.url, token: 'sesame' }).inspect(photo)).format, 'jpeg');
});

test("the manual's examples run", () => {
  const blocks = readFileSync('docs/node.md', 'utf8').matchAll(/```js\n(.*?)```/gs);
  const input = [...blocks].map(([, code]) => code).join('');
  const printed = execFileSync(process.execPath, ['--input-type=module'], { input, cwd: fixture('library') });
  assert.match(printed.toString(), /unsupported html false\n$/);
});

test("the migration guide's calls run", async () => {
  const calls = [...readFileSync('docs/migrating.md', 'utf8').matchAll(/`(convert\(.*?\))`/g)].map(([, call]) => call);
  assert(calls.length > 10);
  for (const call of calls) {
    assert.deepEqual((await new Function('convert', 'upload', `return ${call}`)(convert, photo)).warnings, [], call);
  }
});
