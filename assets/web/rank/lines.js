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
/** A headline, two counts and perhaps a rate. Only spaced cells can hold thousands, as in "1,200". */
const SPACED_ROW =
  /^(.+?)(, +|\s*[;|]\s*| {2,})(\d{1,3}(?:,\d{3})+|\d+)(\2)(\d{1,3}(?:,\d{3})+|\d+|[\d.]+ ?%)(?:\2(?:[\d.,]+ ?%|0\.\d+))?$/;
const TYPED_ROW =
  /^(.+?)(\s*[,;|]\s*| {2,})(\d+)(\s*[,;|]\s*| {2,})(\d+|[\d.]+ ?%)(?:\4(?:[\d.]+ ?%|0\.\d+))?$/;
const SEPARATOR = /\s*[,;|]\s*/;
const COUNT_NAME = /impression|click|open|sent|send|view|deliver|recipient/i;
const RATE_NAME = /rate\b|%|percent|\bcto?r\b/i;
const YEAR = /^(?:19|20)\d\d$/;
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

/** @type {(cells: string[]) => boolean} */
const hasNumbers = (cells) => cells.slice(1).some((cell) => NUMERIC.test(cell));

/** A CSV file puts a cell with a comma in quotes. */
const unquoted = (/** @type {string} */ cell) =>
  /^".*,.*"$/.test(cell) ? cell.slice(1, -1).replaceAll('""', '"') : cell;

/**
 * Lines under a CSV header, as spreadsheet rows. Its names tell it from "Sow, reap, repeat".
 * @type {(lines: string[]) => string[]}
 */
function fromCsv(lines) {
  const [header = ""] = lines;
  const separator = SEPARATOR.exec(header)?.[0];
  if (!separator || header.includes("\t")) return lines;
  const names = header.split(separator);
  const known = names.slice(1).filter((name) => COUNT_NAME.test(name) || RATE_NAME.test(name));
  if (known.length < 2 || hasNumbers(names)) return lines;
  const rows = lines.slice(1).map((line) => {
    const words = line.split(separator);
    const numbers = words.splice(1 - names.length);
    const isRow = words.length > 0 && numbers.every((cell) => NUMERIC.test(cell));
    return isRow
      ? [unquoted(words.join(separator)), ...numbers].join("\t")
      : (typedRow(line)?.row ?? line);
  });
  return rows.some((row) => row.includes("\t")) ? [names.join("\t"), ...rows] : lines;
}

/** @type {(lines: string[]) => boolean} */
function startsWithHeader(lines) {
  const [first = [], ...rest] = lines.map(cellsOf);
  return first.length >= 3 && !hasNumbers(first) && rest.some(hasNumbers);
}

/** Without its % sign, a rate would pass for a count. */
function refuseRateAsCount(/** @type {string} */ header) {
  const names = cellsOf(header).slice(1);
  const rate = names.find((name) => RATE_NAME.test(name));
  if (rate && names.filter((name) => !RATE_NAME.test(name)).length < 2)
    throw new Mistake(
      `The column “${rate}” is a rate, and counts are needed. ` +
        "Paste each headline with its impressions and its number of clicks or opens, or the headlines alone.",
    );
}

/**
 * A line that ends in counts, as a spreadsheet row. It `isClear` unless they could well be the
 * headline's own numbers: "$1,000,000", "2019, 2020" or "in 3, 2, 1".
 * @type {(line: string) => { row: string, isClear: boolean } | undefined}
 */
function typedRow(line) {
  if (line.includes("\t")) return { row: line, isClear: true };
  const match = SPACED_ROW.exec(line) ?? TYPED_ROW.exec(line);
  if (!match) return;
  const [, text, before, first, between, second] = match;
  const [low, high] = [first, second]
    .map((cell) => parseFloat(cell.replaceAll(",", "")))
    .sort((a, b) => a - b);
  const isSeries = /\d$/.test(text) && (high < 20 || high <= 2 * low);
  const isYears = YEAR.test(first) && YEAR.test(second);
  return {
    row: [unquoted(text), first, second].join("\t"),
    isClear:
      before.length > 1 === between.length > 1 &&
      !isSeries &&
      !isYears &&
      !ENDS_IN_MILLIONS.test(line),
  };
}

/** A tab cannot be typed into the field, so commas will do if every line has them, or two clearly do. */
function withTabs(/** @type {string[]} */ lines) {
  const rows = lines.map(typedRow);
  const clear = rows.filter((typed) => typed?.isClear).length;
  const isTable = clear > 0 && rows.every(Boolean) && !lines.some((line) => line.includes("\t"));
  return rows.map((typed, at) =>
    typed && (isTable || (typed.isClear && clear > 1)) ? typed.row : lines[at],
  );
}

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
  lines = fromCsv(lines);
  if (startsWithHeader(lines)) {
    refuseRateAsCount(lines[0]);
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
