// sharp as a peer. With no argument it times jobs as peers.py does; with a port it is an HTTP service.
"use strict";
const fs = require("node:fs");
const http = require("node:http");
const readline = require("node:readline");
const sharp = require("sharp");

sharp.cache(false);
sharp.concurrency(1);

const fit = (image, size) => (size ? image.resize(size, size, { fit: "inside", withoutEnlargement: true }) : image);
const SETTINGS = {
  jpeg: { quality: 80, optimiseCoding: false },
  webp: { quality: 80, effort: 3 },
  avif: { quality: 80, effort: 0 },
};
const save = (image, format) => image.toFormat(format, SETTINGS[format]).toBuffer();

/** A format such as "default avif" is written with no settings. */
const byDefault = async (upload, format) => [await sharp(upload, { animated: true }).toFormat(format).toBuffer()];

async function convert(upload, sizes, format) {
  if (format.startsWith("default ")) return byDefault(upload, format.split(" ")[1]);
  let image = fit(sharp(upload).rotate(), sizes[0]);
  const files = [];
  // Each smaller size is made from the one before, so that the upload is decoded once.
  for (const size of sizes.slice(1)) {
    const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
    const raw = { width: info.width, height: info.height, channels: info.channels };
    files.push(await save(sharp(data, { raw }), format));
    image = fit(sharp(data, { raw }), size);
  }
  return [...files, await save(image, format)];
}

async function timeJob({ path, sizes, format, count, save }) {
  const upload = fs.readFileSync(path);
  const start = process.cpuUsage();
  let files = [];
  for (let done = 0; done < count; done++) files = await convert(upload, sizes, format);
  const { user, system } = process.cpuUsage(start);
  if (save) files.forEach((file, index) => fs.writeFileSync(`${save}/${index}`, file));
  return (user + system) / 1000 / count;
}

async function timeJobs() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    console.log(String(await timeJob(JSON.parse(line)).catch(() => "refused")));
  }
}

function serve(port) {
  const answer = async (request, response) => {
    const size = Number(new URL(request.url, "http://localhost").searchParams.get("width"));
    const [file] = await convert(Buffer.concat(await request.toArray()), [size], "jpeg");
    response.writeHead(200, { "Content-Type": "image/jpeg", "Content-Length": file.length }).end(file);
  };
  http.createServer(answer).listen(port, "127.0.0.1");
}

if (process.argv[2]) serve(Number(process.argv[2]));
else timeJobs();
