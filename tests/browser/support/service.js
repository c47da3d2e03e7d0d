/** The binary that COPYCAST names, serving from a data directory of its own. */

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const BINARY = process.env.COPYCAST ?? "target/debug/copycast";

/** No vendor's key and no outside database may reach the service. */
const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.endsWith("_API_KEY"))),
  DATABASE_URL: "",
  RUST_LOG: "copycast=info",
};

export async function startService(/** @type {string} */ config) {
  const dataDir = mkdtempSync(join(tmpdir(), "copycast-"));
  writeFileSync(join(dataDir, "copycast.toml"), config);
  const serve = ["serve", "--listen", "127.0.0.1:0", "--data-dir", dataDir];
  const child = spawn(BINARY, serve, { env: ENV });
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error("the service did not start")));
    createInterface(child.stderr).on(
      "line",
      (line) => line.includes('"listening"') && resolve(JSON.parse(line).url),
    );
  });

  /**
   * A string is sent as a file, and anything else as JSON.
   * @template T
   * @param {string} method
   * @param {string} path
   * @param {string | object} [body]
   * @returns {Promise<T>}
   */
  async function api(method, path, body) {
    const response = await fetch(new URL(`/v1/${path}`, url), {
      method,
      headers: typeof body === "object" ? { "Content-Type": "application/json" } : {},
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const answer = await response.text();
    assert.ok(response.ok, answer);
    return JSON.parse(answer || "null");
  }
  /** @type {(path: string, body: string | object) => Promise<string>} */
  const create = async (path, body) =>
    /** @type {{ id: string }} */ (await api("POST", path, body)).id;
  /** @type {(jobId: string) => Promise<unknown>} */
  const untilStopped = async (jobId) =>
    (await fetch(new URL(`/v1/jobs/${jobId}/events`, url))).text();

  return {
    url,
    api,
    create,
    untilStopped,
    /** @type {(path: string) => Promise<number>} */
    count: async (path) => /** @type {{ data: unknown[] }} */ (await api("GET", path)).data.length,
    /** @type {(datasetId: string) => Promise<string>} */
    async train(datasetId) {
      /** @type {{ id: string, job_id: string }} */
      const ranker = await api("POST", "rankers", { dataset_id: datasetId });
      await untilStopped(ranker.job_id);
      return ranker.id;
    },
    createKey: () =>
      execFileSync(BINARY, ["keys", "create", "--data-dir", dataDir], { env: ENV, stdio: "pipe" })
        .toString()
        .trim(),
    async stop() {
      child.kill();
      await once(child, "exit");
      rmSync(dataDir, { recursive: true, maxRetries: 10 });
    },
  };
}
