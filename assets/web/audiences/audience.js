/** An audience is a dataset with the rankers trained on it. The API has no such resource. */

/** @import { Api } from "../core/api.js" */
import { getAll, post } from "../core/api.js";
import { Mistake } from "../core/errors.js";
import { counted, listed } from "../core/format.js";
import { chosenAudience } from "../core/memory.js";

/**
 * @typedef {object} Audience
 * @property {string} id
 * @property {string} name Unlike that of any other audience.
 * @property {Api["Dataset"]} [dataset] Absent for Upworthy's readers, and once it has been deleted.
 * @property {Api["Ranker"][]} rankers Newest first.
 */

/** @type {Audience} */
export const UPWORTHY = { id: "upworthy", name: "Upworthy’s readers", rankers: [] };

/** @type {(name: string, others: Audience[]) => string} */
export function freeName(name, others) {
  const taken = new Set(others.map((other) => other.name));
  let free = name;
  for (let n = 2; taken.has(free); n++) free = `${name} (${n})`;
  return free;
}

/**
 * The newest first, and Upworthy's readers last.
 * @returns {Promise<Audience[]>}
 */
export async function loadAudiences() {
  /** @type {[Api["Dataset"][], Api["Ranker"][]]} */
  const [datasets, rankers] = await Promise.all([getAll("datasets"), getAll("rankers")]);
  const audiences = new Map([[UPWORTHY.id, UPWORTHY]]);
  /** @type {(id: string, name: string, dataset?: Api["Dataset"]) => void} */
  const add = (id, name, dataset) =>
    void audiences.set(id, {
      id,
      name: freeName(name, [...audiences.values()]),
      dataset,
      rankers: rankers.filter((ranker) => ranker.dataset_id === id),
    });
  for (const dataset of datasets.toReversed()) add(String(dataset.id), dataset.name, dataset);
  for (const { dataset_id: id, name } of rankers) if (!audiences.has(id)) add(id, name);
  return [...audiences.values()].reverse();
}

/** @type {(audiences: Audience[], id: string) => Audience} */
export function audienceIn(audiences, id) {
  const found = audiences.find((audience) => audience.id === id);
  if (!found) throw new Mistake("This audience is not here. It may have been deleted.");
  return found;
}

/** @type {(audiences: Audience[]) => Audience} */
export const rememberedAudience = (audiences) =>
  audiences.find(({ id }) => id === chosenAudience.get()) ?? UPWORTHY;

/** @type {(audiences: Audience[], rankerId?: string | null) => Audience | undefined} */
export const audienceOfRanker = (audiences, rankerId) =>
  audiences.find(({ rankers }) => rankers.some(({ id }) => id === rankerId));

/** @type {(audience: Audience) => Api["Ranker"][]} */
export const trainedRankers = ({ rankers }) => rankers.filter((one) => one.status === "succeeded");

/** @type {(ranker: { name: string, version: number }) => string} */
export const rankerName = ({ name, version }) => `${name} v${version}`;

/** What its results count, such as "opens". */
export const outcomeName = (/** @type {Audience | undefined} */ audience) =>
  audience?.dataset?.audit.outcome?.name ?? "clicks";

/** Only a dataset of impressions and clicks can take a live test's result. */
export const takesLiveTests = (/** @type {Audience} */ { dataset }) =>
  Boolean(dataset) && (dataset?.audit.outcome?.form ?? "counts") === "counts";

/** @type {(sends: number, tests: number) => string} */
export const sendsAndTests = (sends, tests) =>
  listed([
    ...(sends > 0 ? [counted(sends, "send")] : []),
    ...(tests > 0 || sends === 0 ? [counted(tests, "test")] : []),
  ]);

/**
 * Trains the next version, under the name and on the encoder of the last.
 * @type {(audience: Audience, encoder?: Api["Encoder"]) => Promise<Api["Ranker"]>}
 */
export const train = ({ id, name, rankers: [last] }, encoder = last?.encoder) =>
  post("rankers", { dataset_id: id, name: last?.name ?? name, encoder });
