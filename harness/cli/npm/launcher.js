#!/usr/bin/env node
// Runs the binary from this platform's package. npm installs that as an optional dependency, with no script.
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function binary() {
  const name = `mcp-verdict-${process.platform}-${process.arch}`;
  // npm installs the one that fits this system's C library.
  for (const candidate of [name, `${name}-musl`]) {
    try {
      return require.resolve(`${candidate}/mcp-verdict${process.platform === "win32" ? ".exe" : ""}`);
    } catch {
      continue;
    }
  }
  return fail(`the package ${name} is not installed. Install mcp-verdict with its optional dependencies, or build it with cargo`);
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the binary too, which counts two that come together as one.
process.on("SIGINT", () => child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
child.on("error", (error) => fail(`cannot run ${child.spawnfile}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));
