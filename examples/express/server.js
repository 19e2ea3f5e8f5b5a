// Thumbnails of uploads. The request goes to glovebox as a stream, and this process never holds the file.
//
//     npm install express
//     node server.js
//     curl --data-binary @photo.jpg -o thumb.webp http://127.0.0.1:3000/thumbnail

import express from 'express';
import { convert, GloveboxError } from 'glovebox';

const app = express();

app.post('/thumbnail', async (request, response) => {
  // A client that leaves ends its job.
  const left = new AbortController();
  response.on('close', () => left.abort());
  try {
    const thumb = await convert(request, { format: 'webp', width: 256, signal: left.signal });
    response.type(thumb.mediaType).send(thumb.data);
  } catch (error) {
    if (!(error instanceof GloveboxError)) throw error;
    response.status(error.transient ? 503 : 422).json({ kind: error.kind });
  }
});

const server = app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.error(`listening on http://127.0.0.1:${port}`);
});
