// The examples, in the real Express and Next.js.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { resolve } from 'node:path';
import { test } from 'node:test';

import { inspect } from 'glovebox';

import { listening, PHOTO } from './support.js';

async function picture(response) {
  assert.equal(response.status, 200);
  const { format, width } = await inspect(response.body);
  assert.equal(response.headers.get('content-type'), `image/${format}`);
  return [format, width];
}

test('Express', async (context) => {
  const env = { ...process.env, PORT: '0', GLOVEBOX_MAX_INPUT: '1MB' };
  const server = await listening(process.execPath, ['examples/express/server.js'], { env });
  context.after(server.stop);
  const post = (body) => fetch(`${server.url}/thumbnail`, { method: 'POST', body });
  assert.deepEqual(await picture(await post(readFileSync(PHOTO))), ['webp', 256]);
  for (const [body, kind] of [['<html></html>', 'unsupported'], [Buffer.alloc(4 << 20), 'limit']]) {
    const refused = await post(body);
    assert.deepEqual([refused.status, await refused.json()], [422, { kind }]);
  }

  // Some clients read nothing until they have sent all.
  const plain = connect(new URL(server.url).port, '127.0.0.1');
  plain.write(`POST /thumbnail HTTP/1.1\r\nhost: a\r\ncontent-length: ${64 << 20}\r\n\r\n`);
  await new Promise((done, fail) => plain.on('error', fail).write(Buffer.alloc(64 << 20), (why) => (why ? fail(why) : done())));
  assert.match(Buffer.concat(await plain.end().toArray()).toString(), /^HTTP\/1.1 422/);
});

test('Next.js', async (context) => {
  const options = { cwd: 'examples/next', env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1' } };
  const next = resolve('node_modules/.bin/next');
  mkdirSync('examples/next/app/imported');
  cpSync(PHOTO, 'examples/next/app/imported/photo.jpg');
  const page = "import Image from 'next/image'; import photo from './photo.jpg';";
  writeFileSync('examples/next/app/imported/page.jsx', `${page} export default () => <Image src={photo} alt="" width={32} />;`);
  for (const name of ['public/photo.jpg', 'public/50%.jpg', 'public/.hidden.jpg', 'private.jpg']) cpSync(PHOTO, `examples/next/${name}`);
  writeFileSync('examples/next/public/page.jpg', '<html></html>');
  execFileSync(next, ['build'], options);
  symlinkSync('../private.jpg', 'examples/next/public/link.jpg');
  const server = await listening(next, ['start', '--hostname', '127.0.0.1', '--port', '0'], options);
  context.after(server.stop);
  const get = (path, headers) => fetch(server.url + path, { headers });
  const firstImage = async (path) => /srcSet="([^ ]+)/.exec(await (await get(path)).text())[1].replaceAll('&amp;', '&');

  const address = await firstImage('/');
  assert.deepEqual(await picture(await get(address, { accept: 'image/avif,image/webp,*/*' })), ['webp', 64]);
  assert.deepEqual(await picture(await get(await firstImage('/imported'))), ['jpeg', 32]);
  const etag = (await get(address)).headers.get('etag');
  assert.equal((await get(address, { 'if-none-match': etag })).status, 304);

  const status = async (src, w = 64) => (await get(`/api/image?${new URLSearchParams({ src, w, q: 75 })}`)).status;
  for (const src of ['/../private.jpg', '/%2e%2e/private.jpg', '/link.jpg', '/.hidden.jpg', '/', `${server.url}/photo.jpg`]) {
    assert.equal(await status(src), 404, src);
  }
  assert.deepEqual([await status('/photo.jpg', 65), await status('/page.jpg'), await status('/50%.jpg')], [400, 422, 200]);
});
