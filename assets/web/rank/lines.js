/** From pasted text to headlines: lists, spreadsheet rows, blank lines and copies. */

import { Mistake } from "../core/errors.js";
import { counted } from "../core/format.js";

/** @typedef {{ text: string, impressions?: number | null, clicks?: number | null }} Headline */

const BLANK = /^[\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]*$/u;
const BULLET = /^(?:[-*+–—·>]\s+|[•‣◦▪■●○⁃\uf0a7\uf0b7]\s*)/u;
/** "1." or "(1)", but neither "5 Ways" nor "3.5 Million". */
const NUMBER = /^\(?(\d{1,3})(?:[.)]\s+|[.)](?=[\p{L}"“]))/u;
/** These also start real headlines, so they are markers only when they count up from the first. */
const LETTER = /^\(?([a-z])[.)]\s+/i;
const LOOSE_NUMBER = /^#?(\d{1,3})(?::\s+|\s+[-–—]\s+|\t)/;
const COUNT = /^(?:\d+|\d{1,3}(?:[,.' \u00a0\u202f]\d{3})+)(?:[.,]0{1,2})?$/;
const NUMERIC = /^[\d,.' \u00a0\u202f]*\d\s*[%kKM]?$/;
const TYPED_COUNTS = /^(.+?)(?:\s*[,;|]\s*| {2,})(\d+)(?:\s*[,;|]\s*| {2,})(\d+)$/;
const ENDS_IN_MILLIONS = /(?<!\d)\d{1,3}(?:,\d{3}){2,}$/;

/** Unlike `trim`, it takes zero-width spaces too, and leaves what belongs to an emoji. */
const trimmed = (/** @type {string} */ words) =>
  words.replaceAll(/[\u200b\u2060\ufeff]/g, "").trim();

/** @type {(lines: string[]) => RegExp | undefined} */
function sharedMarker(lines) {
  /** @type {(marker: RegExp) => (string | undefined)[]} */
  const labels = (marker) => lines.map((line) => marker.exec(line)?.[1]?.toLowerCase());
  const numbers = labels(NUMBER);
  if (lines.every((line) => BULLET.test(line))) return BULLET;
  // The same number on every line is a date or a name, as in "1. FC Köln".
  if (numbers.every(Boolean) && new Set(numbers).size > 1) return NUMBER;
  if (labels(LETTER).every((label, at) => label === String.fromCharCode(97 + at))) return LETTER;
  if (labels(LOOSE_NUMBER).every((label, at) => label === String(at + 1))) return LOOSE_NUMBER;
}

/** @type {(line: string) => string[]} */
const cellsOf = (line) =>
  line
    .split("\t")
    .map(trimmed)
    .filter((cell) => !BLANK.test(cell));

/** @type {(lines: string[]) => boolean} */
function startsWithHeader(lines) {
  const [first = [], ...rest] = lines.map(cellsOf);
  /** @type {(cells: string[]) => boolean} */
  const hasNumbers = (cells) => cells.slice(1).some((cell) => NUMERIC.test(cell));
  return first.length >= 3 && !hasNumbers(first) && rest.some(hasNumbers);
}

/** A tab cannot be typed into the field, so commas will do if every line has them. */
const withTabs = (/** @type {string[]} */ lines) =>
  lines.every((line) => !line.includes("\t") && TYPED_COUNTS.test(line)) &&
  !lines.every((line) => ENDS_IN_MILLIONS.test(line))
    ? lines.map((line) => line.replace(TYPED_COUNTS, "$1\t$2\t$3"))
    : lines;

/** @type {(line: string, index: number) => Headline} */
function headlineOf(line, index) {
  const [text = "", ...rest] = cellsOf(line);
  if (rest.length === 0) return { text };
  // A rate beside the counts adds nothing to them.
  const counts = rest.filter((cell) => COUNT.test(cell) && !/^0[.,]/.test(cell));
  if (counts.length !== 2 || !rest.every((cell) => NUMERIC.test(cell))) {
    throw new Mistake(
      `Headline ${index + 1} has other columns than a headline, its impressions and its clicks. ` +
        "Paste those three, or the headlines alone.",
    );
  }
  const [impressions, clicks] = counts.map((cell) =>
    Number(cell.replace(/[.,]0{1,2}$/, "").replaceAll(/\D/g, "")),
  );
  return { text, impressions, clicks };
}

/** Clicks never outnumber impressions, which tells the two columns apart. */
function inOrder(/** @type {Headline[]} */ headlines) {
  const isSwapped = headlines.every((one) => (one.impressions ?? 0) <= (one.clicks ?? 0));
  /** @type {(one: Headline) => Headline} */
  const swapped = (one) => ({ ...one, impressions: one.clicks, clicks: one.impressions });
  return isSwapped ? headlines.map(swapped) : headlines;
}

/** Copies add up their counts, unless those are the same too: then one row was pasted twice. */
function withoutCopies(/** @type {Headline[]} */ headlines) {
  /** @type {Map<string, Headline>} */
  const firsts = new Map();
  const rows = new Set();
  for (const { text, impressions, clicks } of headlines) {
    const key = text
      .replaceAll(/[‘’‚‛]/g, "'")
      .replaceAll(/[“”„‟]/g, '"')
      .replaceAll(/\s+/g, " ");
    const first = firsts.get(key) ?? { text };
    firsts.set(key, first);
    const row = [impressions, clicks, key].join();
    if (typeof impressions === "number" && !rows.has(row)) {
      first.impressions = (first.impressions ?? 0) + impressions;
      first.clicks = (first.clicks ?? 0) + (clicks ?? 0);
    }
    rows.add(row);
  }
  return [...firsts.values()];
}

/**
 * `changes` says what was done to the text, in a few words each.
 * @type {(pasted: string) => { headlines: Headline[], changes: string[] }}
 */
export function readLines(pasted) {
  const changes = [];
  // A spreadsheet puts a cell with a line break in quotes.
  const flat = pasted.replaceAll(/^"([^"\t\n]*\n[^"\t]*)"(?=\t)/gm, (_, cell) =>
    cell.replaceAll(/\s+/g, " "),
  );
  let lines = flat
    .split(/[\n\r\u2028\u2029]/)
    .filter((line) => !BLANK.test(line))
    .map(trimmed);
  if (startsWithHeader(lines)) {
    lines = lines.slice(1);
    changes.push("header row left out");
  }
  const marker = lines.length > 1 && sharedMarker(lines);
  if (marker) {
    lines = lines.map((line) => line.replace(marker, "")).filter((line) => !BLANK.test(line));
    changes.push("list markers left out");
  }
  const all = inOrder(withTabs(lines).map(headlineOf));
  const headlines = withoutCopies(all);
  if (headlines.length < all.length)
    changes.push(`${counted(all.length - headlines.length, "copy", "copies")} merged`);
  if (headlines.some((one) => one.impressions)) changes.push("with their counts so far");
  return { headlines, changes };
}

/** The reverse of `readLines`. */
export const writeLines = (/** @type {Headline[]} */ headlines) =>
  headlines
    .map(({ text, impressions, clicks }) => {
      const line = text.replaceAll(/[\t\n\r]+/g, " ");
      return impressions ? `${line}\t${impressions}\t${clicks ?? 0}` : line;
    })
    .join("\n");
