// Bundles src/ into one page, and writes it to the file that is named if it has changed.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const source = (name) => fileURLToPath(new URL(`src/${name}`, import.meta.url));

function bundle(name) {
  const options = { bundle: true, minify: true, write: false, target: "es2021" };
  return buildSync({ entryPoints: [source(name)], ...options }).outputFiles[0].text;
}

const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

// An exported page is passed on by itself, and Preact's licence goes with it.
const licence = readFileSync(new URL("node_modules/preact/LICENSE", import.meta.url), "utf8");
const script = `/* This holds Preact. ${licence.replace(/\s+/g, " ")}*/${bundle("main.tsx")}`;
const style = bundle("style.css");
const parts = { SCRIPT: script, STYLE: style, SCRIPT_HASH: hash(script), STYLE_HASH: hash(style) };
const page = readFileSync(source("page.html"), "utf8").replace(
  /@(\w+)@/g,
  (whole, name) => parts[name] ?? whole,
);
const path = process.argv[2];
if (!existsSync(path) || readFileSync(path, "utf8") !== page) writeFileSync(path, page);
