/** Talking to the service. */

/** @import { components } from "../../../target/openapi" */
import { apiKey } from "./memory.js";

/** @typedef {components["schemas"]} Api */
/**
 * @template T
 * @typedef {{ data: T[], next_cursor?: string | null }} Page
 */

/** The service said no. */
export class Refusal extends Error {
  /** @param {Api["Problem"]} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** No answer came from the service, so it may or may not have done what was asked. */
export class Unreachable extends Error {}

/** @returns {never} */
function unreachable() {
  throw new Unreachable();
}

/** @type {(path: string, init?: RequestInit) => Promise<Blob>} */
export async function send(path, init = {}) {
  const headers = new Headers(init.headers);
  const key = apiKey.get();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch(unreachable);
  const body = await response.blob().catch(unreachable);
  if (response.ok) return body;
  // Any other kind of error comes from a proxy in between.
  if (!body.type.startsWith("application/problem+json")) unreachable();
  if (response.status === 401 && key === apiKey.get()) dispatchEvent(new Event("unauthorized"));
  throw new Refusal(JSON.parse(await body.text()));
}

/**
 * @template T
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<T>}
 */
export const get = async (path, init) => JSON.parse(await (await send(path, init)).text());

/**
 * @template T
 * @param {string} path
 * @param {string | null} [cursor]
 * @param {number} [limit]
 * @returns {Promise<Page<T>>}
 */
export function getPage(path, cursor, limit = 200) {
  const query = new URLSearchParams({ limit: String(limit), ...(cursor && { cursor }) });
  return get(`${path}${path.includes("?") ? "&" : "?"}${query}`);
}

/**
 * @template T
 * @param {string} path
 * @param {string | null} [cursor]
 * @returns {Promise<T[]>}
 */
export async function getAll(path, cursor) {
  /** @type {Page<T>} */
  const { data, next_cursor: next } = await getPage(path, cursor);
  return next ? data.concat(await getAll(path, next)) : data;
}

/** @type {Map<string, string>} The idempotency key of each request that has had no clear answer. */
const unanswered = new Map();

/**
 * Repeating a request whose answer was lost neither pays nor counts twice.
 * @template T
 * @param {string} path
 * @param {string} identity The same for two requests that ask for the same thing.
 * @param {RequestInit} init
 * @returns {Promise<T>}
 */
async function postOnce(path, identity, init) {
  const request = `${path} ${identity}`;
  const key = unanswered.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(request, key);
  try {
    const headers = { ...init.headers, "Idempotency-Key": key };
    /** @type {T} */
    const answer = await get(path, { ...init, method: "POST", headers });
    unanswered.delete(request);
    return answer;
  } catch (error) {
    const isClear = error instanceof Refusal && error.problem.code !== "unavailable";
    if (isClear) unanswered.delete(request);
    throw error;
  }
}

// A ranking by a model is followed as a job, which can be cancelled, so nothing is waited for.
const JSON_HEADERS = { "Content-Type": "application/json", Prefer: "wait=0" };

/**
 * @template T
 * @param {string} path
 * @param {object} [request]
 * @returns {Promise<T>}
 */
export function post(path, request = {}) {
  const body = JSON.stringify(request);
  return postOnce(path, body, { headers: JSON_HEADERS, body });
}

/**
 * @template T
 * @param {string} path
 * @param {File[]} files
 * @returns {Promise<T>}
 */
export function postFiles(path, files) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  const identity = files.map((file) => [file.name, file.size, file.lastModified]).join();
  return postOnce(path, identity, { body });
}

/** @type {(path: string, request: object) => Promise<unknown>} */
export const patch = (path, request) =>
  send(path, { method: "PATCH", headers: JSON_HEADERS, body: JSON.stringify(request) });

/** @type {(path: string) => Promise<unknown>} */
export const remove = (path) => send(path, { method: "DELETE" });
