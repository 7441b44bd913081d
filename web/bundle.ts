// Bundles src/ into one page, and writes it to the file that is named if it has changed.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const source = (name: string) => join(import.meta.dirname, "src", name);

function bundle(name: string) {
  const options = { bundle: true, minify: true, write: false, target: "es2021" } as const;
  const { outputFiles } = buildSync({ entryPoints: [source(name)], ...options });
  return outputFiles.map((file) => file.text).join("");
}

const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

// An exported page is passed on by itself, and Preact's licence goes with it.
const licence = readFileSync(source("../node_modules/preact/LICENSE"), "utf8");
const script = `/* This holds Preact. ${licence.replace(/\s+/g, " ")}*/${bundle("main.tsx")}`;
const style = bundle("style.css");
const parts: Record<string, string> = {
  SCRIPT: script,
  STYLE: style,
  SCRIPT_HASH: hash(script),
  STYLE_HASH: hash(style),
};
const page = readFileSync(source("page.html"), "utf8").replace(
  /@(\w+)@/g,
  (whole, name) => parts[name] ?? whole,
);
const path = process.argv[2];
if (!path) throw new Error("Usage: node bundle.ts FILE");
if (!existsSync(path) || readFileSync(path, "utf8") !== page) writeFileSync(path, page);
