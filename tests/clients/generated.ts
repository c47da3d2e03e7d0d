// Uses the types that openapi-typescript generates. `tests/clients/run` starts it.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";

import createClient from "openapi-fetch";

import type { components, paths } from "../../target/clients/openapi.js";

const client = createClient<paths>({
  baseUrl: process.env.COPYCAST_URL,
  headers: { Authorization: `Bearer ${process.env.COPYCAST_API_KEY}` },
});

function data<T>(answer: { data?: T; error?: components["schemas"]["Problem"] }): T {
  assert.ok(answer.data, answer.error?.detail);
  return answer.data;
}

const variants = [
  { text: "Sow now", impressions: 5000, clicks: 100 },
  { text: "3 seeds to sow now", impressions: 5000, clicks: 400 },
];
const ranking = data(
  await client.POST("/v1/rankings", { body: { variants, predictor: { kind: "ranker" } } }),
);
assert.equal(ranking.variants[0].text, "3 seeds to sow now");

const refused = await client.POST("/v1/rankings", {
  // @ts-expect-error: a baseline needs a model.
  body: { variants, predictor: { kind: "baseline" } },
});
assert.equal(refused.error?.status, 422);

const dataset = data(
  await client.POST("/v1/datasets", {
    params: { query: { name: "Newsletter" } },
    headers: { "Content-Type": "application/octet-stream" },
    body: await readFile("../../examples/made-up-newsletter.csv", "utf8"),
    bodySerializer: (file) => file,
  }),
);
assert.ok(dataset.id);

const started = data(
  await client.POST("/v1/jobs", {
    body: {
      dataset_id: dataset.id,
      predictors: [{ kind: "ranker" }, { kind: "length" }],
      screen: "all",
    },
  }),
);
assert.ok("id" in started, "only a dry run has no id");
const params = { path: { id: started.id } };
const signal = AbortSignal.timeout(600_000);
let job = started;
while (job.status === "queued" || job.status === "running") {
  await setTimeout(100, null, { signal });
  job = data(await client.GET("/v1/jobs/{id}", { params }));
}
assert.equal(job.status, "succeeded");

const metrics = data(await client.GET("/v1/jobs/{id}/metrics", { params }));
assert.deepEqual(
  metrics.predictors.map(({ name, top1 }) => [name, top1.n]),
  ["ranker", "length"].map((name) => [name, dataset.audit.eligible_packages]),
);
console.log("The TypeScript client works.");
