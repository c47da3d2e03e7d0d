/** Numbers, dates and lists, as the page writes them. */

/** @type {(value: number) => string} */
export const count = (value) => value.toLocaleString("en");

/** @type {(n: number, one: string, many?: string) => string} */
export const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

/** @type {(share: number | null | undefined, digits?: number) => string} */
export const percent = (share, digits = 0) =>
  typeof share === "number" ? `${(100 * share).toFixed(digits)}%` : "–";

/** @type {(share: number) => string} */
export const signed = (share) => `${share <= -0.005 ? "−" : "+"}${percent(Math.abs(share))}`;

/** Odds are never shown as certain. */
export const chance = (/** @type {number} */ odds) =>
  odds < 0.01 ? "<1%" : odds > 0.99 ? ">99%" : percent(odds);

/** @type {(value: number) => string} */
export const decimal = (value) => value.toFixed(2).replace("-", "−");

/** Spending is never rounded to nothing. */
export const usd = (/** @type {number} */ amount) =>
  `$${amount.toLocaleString(
    "en",
    amount > 0 && amount < 0.1
      ? { maximumSignificantDigits: 2 }
      : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  )}`;

/** @type {(bytes: number) => string} */
export const megabytes = (bytes) => `${count(Math.round(bytes / 1e6))}\u00a0MB`;

/** @type {(seconds: number) => string} */
export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** A file's date, which has no time zone to convert from. */
export const day = (/** @type {string} */ date) =>
  new Date(date.slice(0, 10)).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });

/** @type {(time: string) => string} */
export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

/** @type {(parts: string[]) => string} */
export const listed = (parts) => new Intl.ListFormat("en-GB").format(parts);

/** @type {(parts: (string | false | null | undefined)[]) => string} */
export const dotted = (parts) => parts.filter(Boolean).join(" · ");

/** @type {(words: string) => string} */
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** @type {(words: string) => string} */
export const sentence = (words) => capital(words) + (/[.!?]$/.test(words) ? "" : ".");
