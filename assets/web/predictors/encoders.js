/** The encoders, and their downloads. */

/** @import { Api, Page } from "../core/api.js" */
import { get } from "../core/api.js";
import { bar, el, figure, note, table, update } from "../core/dom.js";
import { megabytes } from "../core/format.js";
import { failIn } from "../core/loading.js";
import { poll } from "../core/poll.js";

/** @type {Record<Api["Encoder"], { name: string, label: string }>} */
export const ENCODERS = {
  english: { name: "English", label: "English: the quickest" },
  large: { name: "Large", label: "Large: the most accurate in English" },
  multilingual: { name: "Multilingual", label: "Multilingual: for other languages" },
};
export const ENCODER_NAMES = /** @type {Api["Encoder"][]} */ (Object.keys(ENCODERS));

/** @type {(signal: AbortSignal, draw: (all: Api["EncoderStatus"][]) => HTMLElement[], delay?: number) => HTMLElement} */
function watch(signal, draw, delay) {
  const place = el("div");
  /** @type {(page: Page<Api["EncoderStatus"]>) => number} */
  const show = ({ data }) => {
    update(place, ...draw(data));
    return 1000;
  };
  poll(signal, () => get("encoders"), show, delay).catch(failIn(place));
  return place;
}

/** @type {(status: Api["EncoderStatus"]) => HTMLElement} */
const progress = ({ bytes, downloaded_bytes: done }) =>
  el("span", {}, figure(`${megabytes(done)} of ${megabytes(bytes)}`), bar(done / bytes));

/** Shows nothing unless an encoder is being downloaded. */
export function downloads(/** @type {AbortSignal} */ signal) {
  /** @type {(status: Api["EncoderStatus"]) => HTMLElement} */
  const line = (status) =>
    note(`Downloading the ${ENCODERS[status.name].name} encoder, once: `, progress(status));
  return watch(signal, (all) => all.filter(({ state }) => state === "downloading").map(line), 500);
}

/** @type {(status: Api["EncoderStatus"]) => HTMLElement | string} */
function stateOf(status) {
  switch (status.state) {
    case "absent":
      return "Not downloaded yet";
    case "downloading":
      return progress(status);
    case "downloaded":
    case "loaded":
      return "Ready";
  }
}

/** @type {(signal: AbortSignal) => HTMLElement} */
export const encoderTable = (signal) =>
  watch(signal, (all) => [
    table(
      "Encoders",
      ["Encoder", "Size", "State"],
      all.map((one) => [ENCODERS[one.name].label, figure(megabytes(one.bytes)), stateOf(one)]),
    ),
  ]);
