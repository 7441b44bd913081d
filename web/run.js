// node run.js FILE.ts [ARG...]: runs a program of drive/, which Node.js cannot read as it is.
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";

const [entry] = process.argv.splice(2, 1);
const options = { bundle: true, write: false, platform: "node", packages: "external" };
const [{ text }] = buildSync({ entryPoints: [entry], ...options }).outputFiles;
compileFunction(text, ["require"], { filename: entry })(createRequire(import.meta.url));
