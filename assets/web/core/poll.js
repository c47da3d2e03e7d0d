/** All waiting and retrying. */

import { send } from "./api.js";
import { isPassing, setTrouble } from "./errors.js";

const RETRY_MS = 1000;

/** @type {(signal: AbortSignal, milliseconds: number) => Promise<void>} */
const sleep = (signal, milliseconds) =>
  new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal.addEventListener("abort", wake);
  });

/**
 * Reads and shows something until `signal` ends it. It outlasts a service that is away or busy,
 * and rejects on any other error.
 * @template T
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} read
 * @param {(value: T) => number | void} show Returns the milliseconds until the next read, if any.
 * @param {number} [delay] The milliseconds until the first read.
 * @returns {Promise<void>}
 */
export async function poll(signal, read, show, delay = 0) {
  const owner = {};
  /** @type {number | void} */
  let wait = delay;
  try {
    while (typeof wait === "number") {
      if (wait) await sleep(signal, wait);
      if (signal.aborted) return;
      try {
        const value = await read();
        if (signal.aborted) return;
        setTrouble(owner);
        wait = show(value);
      } catch (error) {
        if (signal.aborted) return;
        if (!isPassing(error)) throw error;
        setTrouble(owner, error);
        wait = RETRY_MS;
      }
    }
  } finally {
    setTrouble(owner);
  }
}

/**
 * Gives signals of which each ends the one before, so that a late answer never hides a newer one.
 * @type {(parent: AbortSignal) => () => AbortSignal}
 */
export function turns(parent) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}

const nextWatch = turns(new AbortController().signal);

/** Keeps the banner up until the service answers again, even with a refusal. */
export function watchForReturn() {
  const ignore = () => {};
  poll(nextWatch(), () => send("encoders"), ignore).catch(ignore);
}
