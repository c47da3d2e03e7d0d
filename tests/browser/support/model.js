/** A fake model API on loopback. It likes headlines with a digit. */

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** @typedef {"answer" | "garble" | "omit usage" | "refuse key" | "rate limit"} Behaviour */

export async function startModel() {
  let gate = Promise.resolve();
  const model = {
    /** @type {string[]} */
    prompts: [],
    /** @type {(prompt: string) => Behaviour} */
    behaviour: () => "answer",
    /** Holds every reply until the function that it returns is called. */
    hold() {
      let release = () => {};
      gate = new Promise((resolve) => (release = resolve));
      return release;
    },
    reset() {
      [model.prompts, model.behaviour, gate] = [[], () => "answer", Promise.resolve()];
    },
  };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => "");
    if (!body) return;
    const prompt = JSON.parse(body).messages[0].content;
    model.prompts.push(prompt);
    await gate;
    const behaviour = model.behaviour(prompt);
    if (behaviour === "refuse key" || behaviour === "rate limit") {
      response.writeHead(behaviour === "refuse key" ? 401 : 429, { "Retry-After": "1" });
      return response.end(JSON.stringify({ error: { message: "Not now" } }));
    }
    const intent = (/<headline>[^<]*\d/.test(prompt) ? 0.6 : 0.2) + (prompt.length % 7) / 100;
    const content = behaviour === "garble" ? "I would rather not" : `{"click_intent": ${intent}}`;
    response.end(
      JSON.stringify({
        model: "fake-1",
        choices: [{ message: { content }, finish_reason: "stop" }],
        ...(behaviour !== "omit usage" && { usage: { prompt_tokens: 120, completion_tokens: 9 } }),
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const config = `
    [providers.fake]
    kind = "openai"
    base_url = "http://127.0.0.1:${port}/v1"
    [models."fake/free"]
    input_usd_per_million = 0
    output_usd_per_million = 0
    [models."fake/paid"]
    input_usd_per_million = 2.5
    output_usd_per_million = 15`;
  return Object.assign(model, { config, stop: () => server.close().closeAllConnections() });
}
