// Fetches the URLs that imgproxy's own client makes: imgproxy.mjs ENDPOINT KEY SALT. The photo is 320 by 240.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import process from "node:process";

const { generateImageUrl } = createRequire(import.meta.url)("@imgproxy/imgproxy-node");
const [endpoint, key, salt] = process.argv.slice(2);

function get(options, value = "local:///photo.jpg", displayAs = "base64") {
  return fetch(generateImageUrl({ endpoint, key, salt, options, url: { value, displayAs } }));
}

async function describe(response) {
  assert.equal(response.status, 200, await response.clone().text());
  return ["glovebox-width", "glovebox-height", "content-type"].map((name) => response.headers.get(name)).join(" ");
}

const box = (type, width, height, more) => ({ resize: { resizing_type: type, width, height, ...more } });
const SIZES = [
  [{}, "320 240 image/jpeg"],
  [{ ...box("fit", 100, 100), format: "webp" }, "100 75 image/webp"],
  [box("fit", 640, 0), "320 240 image/jpeg"],
  [box("fit", 640, 0, { enlarge: true }), "640 480 image/jpeg"],
  [box("fit", 100, 100, { extend: { extend: true } }), "100 100 image/jpeg"],
  [{ ...box("fill", 100, 100), gravity: { type: "sm" } }, "100 100 image/jpeg"],
  [box("fill", 300, 300), "300 240 image/jpeg"],
  [box("fill-down", 300, 300), "240 240 image/jpeg"],
  [box("force", 100, 0), "100 240 image/jpeg"],
  [box("auto", 200, 100), "200 100 image/jpeg"],
  [box("auto", 100, 200), "100 75 image/jpeg"],
  [{ size: { height: 60 } }, "80 60 image/jpeg"],
  [{ width: 80, height: 80, dpr: 2 }, "160 120 image/jpeg"],
  [{ width: 400, enlarge: true }, "400 300 image/jpeg"],
  [{ crop: { width: 0.5, height: 100, gravity: { type: "soea", x_offset: 5, y_offset: 5 } } }, "160 100 image/jpeg"],
  [{ preset: ["thumb"], dpr: 2 }, "80 60 image/png"],
  [{ expires: Math.floor(Date.now() / 1000) + 600, cachebuster: "v2" }, "320 240 image/jpeg"],
];
for (const [options, expected] of SIZES) {
  for (const displayAs of ["plain", "base64"]) {
    assert.equal(await describe(await get(options, undefined, displayAs)), expected, JSON.stringify(options));
  }
}
for (const displayAs of ["plain", "base64"]) {
  assert.equal(await describe(await get({ width: 32 }, "local:///a photo@2x é.jpg", displayAs)), "32 24 image/jpeg");
}

// Each of these gives other bytes than all the rest.
const padded = box("fit", 100, 100, { extend: { extend: true } });
const LOOKS = [
  {}, { quality: 30 }, { blur: 2 }, { sharpen: 1.5 },
  { watermark: { opacity: 1 } }, { watermark: { opacity: 0.5, position: "re", scale: 0.2 } },
  { ...padded, background: "ff0000" }, { ...padded, background: { r: 0, g: 0, b: 255 } },
  ...[{ type: "we" }, { type: "we", x_offset: 9, y_offset: 0 }, { type: "fp", x: 0.9, y: 0.5 }].map((gravity) => ({ ...box("fill", 50, 100), gravity })),
];
const files = [...LOOKS.map((options) => get(options)), ...[0, 1].map((page) => get({ page }, "local:///report.pdf"))];
const seen = new Set();
for (const response of await Promise.all(files)) {
  await describe(response);
  seen.add(Buffer.from(await response.arrayBuffer()).toString("base64"));
}
assert.equal(seen.size, files.length);

const unknown = await get({ rotate: 90 });
assert.equal(unknown.status, 400);
assert.match((await unknown.json()).detail, /`rot:90`/);
assert.equal((await get({ expires: 1 })).status, 404);
console.log(`${2 * SIZES.length + files.length + 4} URLs from imgproxy's client have the right answers.`);
