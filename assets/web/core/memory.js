/** All that the page keeps in the browser. */

/**
 * @template T
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} name
 * @returns {{ get: () => T | null, set: (value: T) => void }}
 */
const slot = (storage, name) => ({
  get: () => JSON.parse(window[storage].getItem(`copycast.${name}`) ?? "null"),
  set: (value) => window[storage].setItem(`copycast.${name}`, JSON.stringify(value)),
});

/**
 * @template T
 * @typedef {ReturnType<typeof slot<T>>} Slot
 */

/** @typedef {{ model: string, readers: string, panel: string }} ModelSettings */

/** @type {Slot<string>} */
export const apiKey = slot("sessionStorage", "key");

/**
 * What was last typed under Headlines, and the ranking that was open then.
 * @type {Slot<{ text: string, rankingId: string | null }>}
 */
export const draft = slot("sessionStorage", "draft");

/** @type {Slot<string>} */
export const chosenAudience = slot("localStorage", "audience");

/**
 * The audience that a ranking was made for, which the API knows only from a trained ranker.
 * @type {(rankingId: string) => Slot<string>}
 */
export const rankedFor = (rankingId) => slot("localStorage", `ranking.${rankingId}`);

/** @type {(audienceId: string) => Slot<ModelSettings>} */
export const modelSettings = (audienceId) => slot("localStorage", `model.${audienceId}`);

/** @returns {void} */
export function forgetAll() {
  for (const storage of [sessionStorage, localStorage]) {
    const own = Object.keys(storage).filter((name) => name.startsWith("copycast."));
    for (const name of own) storage.removeItem(name);
  }
}
