/** Reading pasted text, which needs no browser. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { readLines, writeLines } from "../../assets/web/rank/lines.js";

/** @type {(pasted: string) => string[]} */
const texts = (pasted) => readLines(pasted).headlines.map(({ text }) => text);

test("a marker on every line is left out", () => {
  for (const pasted of [
    "1. Sow now\n2. 5 Ways to sow",
    "9) Sow now\n10) 5 Ways to sow",
    "(1) Sow now\r\n(2) 5 Ways to sow",
    "- Sow now\n\n  * 5 Ways to sow",
    "•\tSow now\n•5 Ways to sow",
    "a. Sow now\nb. 5 Ways to sow",
    "#1: Sow now\n#2: 5 Ways to sow",
    "1\tSow now\n2\t5 Ways to sow",
  ])
    assert.deepEqual(texts(pasted), ["Sow now", "5 Ways to sow"], pasted);
});

test("what only looks like a marker or a count stays", () => {
  for (const pasted of [
    "5 Ways to sow\n7 Ways to reap",
    "1. Sow now\nReap later",
    "3.5 Million seeds\n4.5 Million weeds",
    "1. FC Köln wins\n1. FC Köln loses",
    "J. Smith sows\nA. Jones reaps",
    "-5 degrees tonight\n-8 degrees tomorrow",
    "Win $1,000,000\nLose $2,500,000",
  ])
    assert.deepEqual(texts(pasted), pasted.split("\n"));
});

test("lines with nothing visible are dropped, and copies merged", () => {
  const pasted = "It’s time\n\u200b\n \u00a0\u3164\n\u200e\n It's  time \nSow now 👩‍🌾";
  assert.deepEqual(texts(pasted), ["It’s time", "Sow now 👩‍🌾"]);
});

test("spreadsheet rows bring their counts", () => {
  const expected = [
    { text: "Sow now", impressions: 12000, clicks: 120 },
    { text: "Top 10", impressions: 1000, clicks: 40 },
  ];
  for (const pasted of [
    "Sow now\t12000\t120\nTop 10\t1000\t40",
    "Subject\tSent\tClicks\tCTR\nSow now\t12,000\t120\t1.0%\nTop 10\t1.000\t40.0\t0.04",
    "Sow now\t120\t12 000\nTop 10\t40\t1000",
    '"Sow\nnow"\t12000\t120\nTop 10\t1000\t40',
    "Sow now, 12000, 120\nTop 10, 1000, 40",
    "Sow now\t5000\t50\nTop 10\t1000\t40\nSow now\t7000\t70\nTop 10\t1000\t40",
    writeLines(expected),
  ])
    assert.deepEqual(readLines(pasted).headlines, expected, pasted);
});

test("other columns are refused, and never scored as words", () => {
  for (const pasted of ["Sow now\t1000\nReap\t900", "Letter 1\tSow now\t1000\t10\nReap\t900\t9"])
    assert.throws(() => readLines(pasted), /Headline 1 has other columns/);
});

test("typed rows bring their counts, even among plain headlines", () => {
  const expected = [
    { text: "Club news", impressions: 1200, clicks: 40 },
    { text: "5 figs, 2 pears", impressions: 1000, clicks: 10 },
    { text: "Figs again" },
  ];
  for (const rows of [
    "Club news, 1200, 40\n5 figs, 2 pears, 1000, 10",
    "Club news, 1,200, 40\n5 figs, 2 pears, 1,000, 10",
    "Club news, 1,200, 40, 3.3%\n5 figs, 2 pears, 1000, 10, 1%",
    "Club news\t1200\t40\n5 figs, 2 pears, 1000, 10",
    "Headline, Impressions, Clicks\nClub news, 1,200, 40\n5 figs, 2 pears, 1000, 10",
    'subject,sent,opens,open_rate\nClub news,1200,40,0.033\n"5 figs, 2 pears",1000,10,1%',
  ])
    assert.deepEqual(readLines(`${rows}\nFigs again`).headlines, expected, rows);
});

test("headlines with commas and numbers stay text", () => {
  for (const pasted of [
    "Ready in 3, 2, 1\nEasy as 1, 2, 3\nFigs again",
    "Ready in 3, 2, 1\nSave 10, 20, 30%",
    "Best harvests, 2019, 2020\nWorst frosts: 1947, 1963, 2010\nFigs again",
    "Win $1,000,000\nLose $2,500,000\nFigs again",
    "Seeds sold, 1,200\nBulbs sold, 3,400\nFigs again",
    "Club news, 1000, 40\nFigs again",
    "Sign up, open, click\nFigs again",
  ])
    assert.deepEqual(texts(pasted), pasted.split("\n"));
  const aboveRows = "Sow, reap, repeat\nSow now, 1000, 40\nReap, 900, 9";
  assert.deepEqual(texts(aboveRows), ["Sow, reap, repeat", "Sow now", "Reap"]);
});

test("a rate is never read as a count", () => {
  for (const pasted of [
    "Headline\tSent\tOpen rate\nSow now\t1000\t24\nReap\t900\t21",
    "Headline\tOpened %\tSent\nSow now\t24\t1000\nReap\t21\t900",
    "Headline,Sent,CTR\nSow now,1000,2\nReap,900,3",
  ])
    assert.throws(() => readLines(pasted), /is a rate, and counts are needed/, pasted);
  assert.throws(() => readLines("Sow now, 1000, 24%\nReap, 900, 21%"), /has other columns/);
});
