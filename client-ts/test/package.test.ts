import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFile, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { commit, startModel } from "./support/model.js";
import { texts } from "./support/service.js";

const EXAMPLE = "examples/agent.ts";

test("the example is short, and is the one in the docs", async () => {
  const example = await readFile(EXAMPLE, "utf8");

  assert.ok(example.trimEnd().split("\n").length < 20);
  assert.ok((await readFile("../docs/reference/typescript.md", "utf8")).includes(example));
});

test("the tarball installs into an empty project, where the example type-checks and remembers", async (t) => {
  const [model, project] = [await startModel(t), await mkdtemp(join(tmpdir(), "keepwell-"))];
  t.after(() => rm(project, { recursive: true }));
  const env = { ...process.env, OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "scripted" };
  const run = async (program: string, options: string[], { cwd = project, input = "" } = {}) => {
    const running = promisify(execFile)(program, options, { cwd, env });
    running.child.stdin?.end(input);
    return (await running.catch((error: Error & { stdout: string }) => assert.fail(error.message + error.stdout)))
      .stdout;
  };
  const install = (...names: string[]) =>
    run("npm", ["install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", ...names]);
  const lock = JSON.parse(await readFile("package-lock.json", "utf8")) as {
    packages: Record<string, { version: string }>;
  };
  const locked = (name: string) => `${name}@${lock.packages[`node_modules/${name}`]?.version}`;

  await run("npm", ["pack", "--pack-destination", project], { cwd: "." });
  const [tarball] = await readdir(project);
  await writeFile(join(project, "package.json"), '{"type": "module"}');
  await install(`./${tarball}`);
  const installed = (await readdir(join(project, "node_modules"))).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["keepwell-client"]);
  assert.match(await run("node", ["--print", "require('keepwell-client').Keepwell.name"]), /^Keepwell/);

  await install(...["ai", "@ai-sdk/openai", "zod", "@types/node"].map(locked));
  await copyFile(EXAMPLE, join(project, "agent.ts"));
  const strict = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext"];
  await run("node", [resolve("node_modules/typescript/bin/tsc"), ...strict, "agent.ts"]);
  const wish = "Remember that I have hives.";
  model.script.push(commit("save", { text: "Keeps bees", quote: wish }), { text: "Noted." }, { text: "Bees." });
  assert.equal(await run("node", ["agent.ts"], { input: `${wish}\nWhat is my hobby?\n` }), "Noted.\nBees.\n");

  assert.deepEqual(await texts("ada"), ["Keeps bees"]);
  model.saw(['] \\"Keeps bees']);
});
