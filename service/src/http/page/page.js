// Everything from a file or the service goes into the page as text, never as markup.

const byId = (id) => document.getElementById(id);
const form = byId("form");
let files = [];
let running = null;
const blobUrls = [];
const NOT_ACCEPTED = "That token was not accepted. Check it, then run this again.";

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function size(bytes) {
  if (bytes < 1000) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function setState(state, message) {
  byId("result").dataset.state = state;
  byId("status").textContent = message;
}

function showOptions() {
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(byId("job").value);
    if (part.control) part.control.disabled = part.hidden;
  }
}

// People paste a token with the rest of its header.
const token = () => byId("token").value.trim().replace(/^(authorization:\s*)?bearer\s+/i, "");

async function send(job, signal) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  if (job === "convert" || job === "sanitize") query.set("package", "multipart");
  if (job === "text") query.set("json", "true");
  const body = new FormData();
  if (byId("password").value) body.set("password", byId("password").value);
  files.forEach((file) => body.append("file", file));
  if (/[^ -~]/.test(token())) throw new Error(NOT_ACCEPTED);
  const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
  try {
    return await fetch(`v1/${job}?${query}`, { method: "POST", body, headers, signal });
  } catch {
    const isUp = await fetch("healthz", { signal }).then(() => true, () => false);
    throw new Error(isUp ? "The file could not be sent. If it has changed or moved, choose it again."
      : "The service cannot be reached. Check that it is running, then run this again.");
  }
}

function count(number, unit) {
  return `${number} ${unit}${number === 1 ? "" : "s"}`;
}

// What the outputs hold, which may be less than the input has.
function contents(outputs) {
  const [{ format, width, height, frames }] = outputs;
  if (outputs.length > 1) return `${outputs.length} ${format.toUpperCase()} files`;
  if (format === "pdf") return `PDF, ${count(frames, "page")}`;
  return `${format.toUpperCase()}, ${width} × ${height}${frames > 1 ? `, ${frames} frames` : ""}`;
}

function figure(blob, output) {
  const { name } = output;
  const href = URL.createObjectURL(blob);
  blobUrls.push(href);
  const picture = blob.type.startsWith("image/") ? element("img", { src: href, alt: name, loading: "lazy" }) : "";
  const link = element("a", { href, download: name }, `Download ${name}`);
  return element("figure", {}, picture, element("figcaption", {}, link, ` · ${contents([output])} · ${size(blob.size)}`));
}

function plainText({ page, words, text }) {
  if (text !== undefined) return `[page ${page}]\n${text}`;
  const spaced = words.map((word, i) => (word.line === words[i - 1]?.line ? " " : "\n") + word.text);
  return `[page ${page}]${spaced.join("")}`;
}

// Gives the facts and warnings, a function that makes the preview, what was made, and the bytes of any outputs.
async function read(job, response) {
  if (job === "inspect") {
    const facts = await response.json();
    return { facts, warnings: facts.warnings, preview: () => [element("pre", {}, JSON.stringify(facts, null, 2))] };
  }
  if (job === "text") {
    const text = await response.json();
    const made = `Text of ${count(new Set(text.pages.map(({ page }) => page)).size, "page")}`;
    return { ...text, made, preview: () => [element("pre", {}, text.pages.map(plainText).join("\n\n"))] };
  }
  const parts = await response.formData();
  const manifest = JSON.parse(await parts.get("manifest").text());
  const blobs = parts.getAll("file");
  const preview = () => blobs.map((blob, i) => figure(blob, manifest.outputs[i]));
  return { ...manifest, made: contents(manifest.outputs), bytes: total(blobs), preview };
}

function total(blobs) {
  return blobs.reduce((sum, blob) => sum + blob.size, 0);
}

function describe({ format, width, height, pages, frames, duration }) {
  const parts = [
    format.toUpperCase(),
    width > 0 && `${width} × ${height}`,
    pages > 1 && `${pages} pages`,
    frames > 1 && `${frames} frames`,
    duration && `${duration.toFixed(1)} s`,
  ];
  return parts.filter(Boolean).join(", ") + (files.length > 1 ? `, and ${count(files.length - 1, "more file")}` : "");
}

function figures({ facts, warnings, removed = [], helpers = [], made, bytes }, headers) {
  const timing = (name) => headers.get("server-timing").match(`${name};dur=([\\d.]+)`)[1];
  const entry = (term, ...values) => (values.length ? [element("dt", {}, term), ...values.map((value) => element("dd", {}, value))] : []);
  const inWords = (name) => (name === "javascript" ? "JavaScript" : name.replaceAll("_", " "));
  const active = (facts.pdf ?? facts.office)?.active ?? [];
  const layers = headers.get("glovebox-layers").split(", ").map((name) => element("span", { className: "layer" }, name));
  return [
    entry("Active content", ...active.map((name) => element("span", { className: "alert" }, inWords(name)))),
    entry("Input", describe(facts)),
    entry("Output", ...(made ? [made] : [])),
    entry("Removed", ...removed.map(inWords)),
    entry("Size", bytes ? `${size(total(files))} → ${size(bytes)}` : size(total(files))),
    entry("Time", `${timing("job")} ms (CPU ${timing("cpu")} ms)`),
    entry("Warnings", ...(warnings.length ? warnings.map((warning) => warning.message) : active.length ? [] : ["None"])),
    entry("Helpers", ...helpers),
    entry("Layers in force", element("div", {}, ...layers)),
  ].flat();
}

function clear() {
  blobUrls.splice(0).forEach((url) => URL.revokeObjectURL(url));
  byId("preview").replaceChildren();
  byId("figures").replaceChildren();
}

async function refusal(response) {
  const problem = await response.json().catch(() => ({ kind: response.status, detail: response.statusText }));
  const secret = response.status === 401 ? byId("token") : problem.kind === "password" ? byId("password") : null;
  if (secret) {
    secret.parentElement.hidden = false;
    secret.focus();
  }
  if (response.status === 401) return new Error(token() ? NOT_ACCEPTED : "This service needs a token. Enter it, then run this again.");
  return new Error(`${problem.kind}: ${problem.detail}`);
}

function checkOptions() {
  const invalid = form.querySelector("input:invalid");
  if (!invalid) return;
  invalid.closest("details")?.setAttribute("open", "");
  invalid.focus();
  throw new Error(`${invalid.labels[0].textContent.trim()}: ${invalid.validationMessage}`);
}

const names = () => files.map((file) => file.name).join(", ");

async function run() {
  if (files.length === 0) return;
  running?.abort();
  const { signal } = (running = new AbortController());
  const job = byId("job").value;
  setState("working", "Working…");
  try {
    checkOptions();
    const response = await send(job, signal);
    if (!response.ok) throw await refusal(response);
    const result = await read(job, response);
    signal.throwIfAborted();
    clear();
    byId("preview").append(...result.preview());
    byId("figures").append(...figures(result, response.headers));
    setState("done", names());
  } catch (error) {
    if (signal.aborted) return;
    clear();
    setState("failed", error.message);
  }
}

// The pages, the time and the password were the last file's.
function choose(chosen) {
  if (chosen.length === 0) return;
  if (files.length > 0) form.elements.pages.value = form.elements.at.value = byId("password").value = "";
  byId("password").parentElement.hidden = true;
  files = [...chosen];
  // Or choosing the same file again would be no change.
  byId("file").value = "";
  if (files.length > 1) form.elements.format.value = "pdf";
  byId("file-name").textContent = names();
  byId("file-note").textContent = size(total(files));
  clear();
  run();
}

form.addEventListener("change", ({ target }) => {
  showOptions();
  if (target.id === "file") choose(target.files);
  else if (target.tagName === "SELECT" || target.type === "checkbox") run();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (files.length > 0) run();
  else byId("file").click();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files);
  });
}
showOptions();
