/** The progress of an encoder's download, for a request that waits for it. */

/** @import { Api } from "./api.js" */
import { get, pause } from "./api.js";
import { count, el, fill } from "./dom.js";

/** @type {(bytes: number) => string} */
const megabytes = (bytes) => count(Math.round(bytes / 1e6));

/**
 * Shows any download in `place`, for as long as that is on the page.
 * @type {(place: HTMLElement) => Promise<void>}
 */
export async function showDownloads(place) {
  await pause(700);
  while (place.isConnected) {
    /** @type {{ data: Api["EncoderStatus"][] }} */
    const { data } = await get("encoders").catch(() => ({ data: [] }));
    const encoder = data.find(({ state }) => state === "downloading");
    if (encoder) {
      const { name, bytes, downloaded_bytes: done } = encoder;
      fill(
        place,
        `Downloading the ${name} encoder, once: ${megabytes(done)} of ${megabytes(bytes)} MB. `,
        el("progress", { value: done / bytes, ariaHidden: "true" }),
      );
    }
    await pause(700);
  }
}
