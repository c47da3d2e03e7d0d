/** Talking to the service. */

/** @import { components } from "../../target/openapi" */
/** @typedef {components["schemas"]} Api */

export class Refusal extends Error {
  /** @param {Api["Problem"]} problem */
  constructor(problem) {
    super(problem.detail.charAt(0).toUpperCase() + problem.detail.slice(1));
    this.problem = problem;
  }
}

/** @type {(key: string) => void} */
export const rememberKey = (key) => sessionStorage.setItem("key", key);

/**
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function send(path, init = {}) {
  const headers = new Headers(init.headers);
  const key = sessionStorage.getItem("key");
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch(() => {
    throw new Error(
      "The service cannot be reached. Check that copycast is running, and try again.",
    );
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  throw new Refusal(
    await response
      .json()
      .catch(() => ({ detail: `The service answered ${response.status}. Try again.` })),
  );
}

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T>}
 */
export const get = async (path) => (await send(path)).json();

/**
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json", Prefer: "wait=2" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** @type {(path: string, what: string) => Promise<void>} */
export async function remove(path, what) {
  if (!confirm(`Delete ${what}? This cannot be undone.`)) return;
  await send(path, { method: "DELETE" });
  location.hash = "#/history";
}

/**
 * A plain link could not carry the API key, so the file is fetched first.
 * @type {(path: string) => Promise<string>}
 */
export const localUrl = async (path) => URL.createObjectURL(await (await send(path)).blob());

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
