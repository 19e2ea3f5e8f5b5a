// The loader for `next/image`. It runs in the browser too, so it imports nothing.

interface Image {
  src: string;
  width: number;
  quality?: number | undefined;
}

/** A loader for the route at `path`. */
export function loaderFor(path: string): (image: Image) => string {
  return ({ src, width, quality = 75 }) =>
    `${path}?src=${encodeURIComponent(src)}&w=${String(width)}&q=${String(quality)}`;
}

export default loaderFor('/api/image');
