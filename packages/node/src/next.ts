// The route behind the loader for `next/image`. It fetches no URL.

import { createHash } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { unescape } from 'node:querystring';

import { type ConvertOptions, convert, GloveboxError, type Source } from './index.js';

export interface ImageRoute {
  /** Finds the file that an image's `src` names (default: `fromFolders`). `src` is a stranger's text. */
  read?: (src: string, request: Request) => Source | null | undefined | Promise<Source | null | undefined>;
  /** The widths that may be asked for (default: those of Next.js). */
  widths?: readonly number[];
  /** The qualities that may be asked for (default: 75). */
  qualities?: readonly number[];
  /** The formats to send to a browser that names them, best first (default: WebP). */
  formats?: readonly ('avif' | 'webp')[];
  /** The Cache-Control header (default: four hours; `private` if there is a `read`). */
  cacheControl?: string;
  /** More options for every picture. */
  options?: ConvertOptions;
}

const WIDTHS = [16, 32, 48, 64, 96, 128, 256, 384, 640, 750, 828, 1080, 1200, 1920, 2048, 3840];
/** A base path may stand before it. */
const IMPORTED = /^.*?\/_next\/(static\/(?:immutable\/)?media)\//;

/** The path of a file in `public`, or of an image that a page imports. */
export async function fromFolders(src: string): Promise<string | undefined> {
  try {
    const name = unescape(src.replace(/\?.*/s, ''));
    const imported = IMPORTED.exec(name)?.[1];
    const built = process.env.NODE_ENV === 'development' ? '.next/dev' : '.next';
    const folder = await realpath(imported ? `${built}/${imported}` : 'public');
    const path = await realpath(join(folder, name.replace(IMPORTED, '')));
    const isServed = path.startsWith(folder + sep) && !path.slice(folder.length).includes(`${sep}.`);
    return isServed && (await stat(path)).isFile() ? path : undefined;
  } catch {
    return undefined;
  }
}

function refuse(status: number, why: string): Response {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  return new Response(`${why}\n`, { status, headers });
}

/** A route's `GET`. Widths and qualities are few, so that nobody can get past a cache by asking for others. */
export function imageRoute(route: ImageRoute = {}): (request: Request) => Promise<Response> {
  const { read = fromFolders, widths = WIDTHS, qualities = [75], formats = ['webp'] } = route;
  const { cacheControl = `${route.read ? 'private' : 'public'}, max-age=14400` } = route;
  return async (request) => {
    const asked = new URL(request.url).searchParams;
    const width = Number(asked.get('w'));
    const quality = Number(asked.get('q'));
    if (!widths.includes(width)) return refuse(400, `w must be one of ${widths.join(', ')}`);
    if (!qualities.includes(quality)) return refuse(400, `q must be one of ${qualities.join(', ')}`);
    const source = await read(asked.get('src') ?? '', request);
    if (source == null) return refuse(404, 'there is no such picture');

    const format = formats.find((name) => request.headers.get('accept')?.includes(`image/${name}`)) ?? 'auto';
    try {
      const options = { format, ...route.options, width, quality, signal: request.signal } as const;
      const { data, mediaType } = await convert(source, options);
      const etag = `"${createHash('sha256').update(data).digest('base64url')}"`;
      const headers = { etag, vary: 'accept', 'cache-control': cacheControl, 'x-content-type-options': 'nosniff' };
      if (request.headers.get('if-none-match')?.includes(etag)) return new Response(null, { status: 304, headers });
      return new Response(data, { headers: { ...headers, 'content-type': mediaType } });
    } catch (error) {
      if (!(error instanceof GloveboxError) || ['usage', 'sandbox', 'io'].includes(error.kind)) throw error;
      return refuse(error.transient ? 503 : 422, `the picture was not converted: ${error.kind}`);
    }
  };
}
