// The selected stretch of time, and the sums of the file's slices within it.

/**
 * @typedef {number[]} Sums The period of every sample, or 0 if they differ. Then for each slice
 *   that has any: how far it is from the last such, its samples and, if they differ, their period.
 * @typedef {{first: number, end: number}} Stretch Slices, up to before `end`.
 * @typedef {{samples: number, period: number}} Amount
 */

const SLICE_COUNT = Math.max(DATA.edges.length - 1, 1);

/** @type {Stretch} */
const WHOLE = { first: 0, end: SLICE_COUNT };

/** The index of the edge between slices that is nearest to a time. @param {number} seconds */
function nearestEdge(seconds) {
  const distances = DATA.edges.map((edge) => Math.abs(edge - seconds));
  return distances.indexOf(Math.min(...distances));
}

/** WHOLE itself, unless the address names a part of the recording. */
function selectedStretch() {
  const times = readAddress().settings.get("time")?.split(",") ?? [];
  const [first, end] = times.map((time) => nearestEdge(parseFloat(time)));
  return first >= 0 && end > first && end - first < SLICE_COUNT ? { first, end } : WHOLE;
}

/** Its ends in seconds, rounded outwards to milliseconds. @param {Stretch} stretch */
function stretchSeconds({ first, end }) {
  const milliseconds = (/** @type {number} */ edge) => Math.round(DATA.edges[edge] * 1e9) / 1e6;
  return [Math.floor(milliseconds(first)) / 1e3, Math.ceil(milliseconds(end)) / 1e3];
}

/** The same stretch, for a command line. @param {Stretch} stretch */
function timeFlag(stretch) {
  return `--time ${stretchSeconds(stretch).join("s,")}s`;
}

/** @param {Sums} sums @param {Stretch} stretch @returns {Amount} */
function amountIn(sums, { first, end }) {
  const [each] = sums;
  const amount = { samples: 0, period: 0 };
  for (let at = 1, slice = 0; at < sums.length; at += each ? 2 : 3) {
    slice += sums[at];
    if (slice < first || slice >= end) continue;
    amount.samples += sums[at + 1];
    amount.period += each ? each * sums[at + 1] : sums[at + 2];
  }
  return amount;
}

/**
 * The rows of a breakdown that have anything in a stretch, each with its Amount and its `sums`.
 * @param {string} name
 * @returns {any[]}
 */
function rowsIn(name, stretch = selectedStretch()) {
  const breakdown = DATA.breakdowns[name];
  if (!breakdown) return [];
  return unpackRows(breakdown)
    .map((row, at) => ({ ...row, sums: breakdown.sums[at] }))
    .map((row) => Object.assign(row, amountIn(row.sums, stretch)))
    .filter((row) => row.period > 0);
}

/** @param {Amount[]} rows */
function totalPeriod(rows) {
  return rows.reduce((sum, row) => sum + row.period, 0);
}

/** @template {Amount} T @param {T[]} rows */
function largestFirst(rows) {
  return [...rows].sort((a, b) => b.period - a.period);
}

/**
 * Adds up the rows that have one value in a column, largest first.
 * @param {any[]} rows
 * @param {string} column
 */
function addUp(rows, column) {
  const sums = [...groupBy(rows, (row) => row[column])].map(([name, parts]) => ({
    name,
    parts,
    samples: parts.reduce((sum, part) => sum + part.samples, 0),
    period: totalPeriod(parts),
  }));
  return largestFirst(sums);
}
