// What hotlock wrote into the page, and the ways that its figures are shown.

/**
 * @typedef {{name: string, heading: string, type: string}} Column
 *
 * @typedef {object} Row
 * @property {string[]} cells
 * @property {string} [tone]
 * @property {Record<string, string>} [tones] By column, for cells that have their own.
 * @property {number} [depth]
 * @property {string} [remark]
 *
 * @typedef {object} Table
 * @property {string} name
 * @property {string} title
 * @property {string} layout
 * @property {Column[]} columns
 * @property {Row[]} rows
 * @property {string[]} notes
 *
 * @typedef {object} PackedTable A table for machines, whose text cells are indexes into `names`.
 * @property {Column[]} columns
 * @property {(number | string | null)[][]} rows
 * @property {string[]} notes
 *
 * @typedef {object} PackedFlame
 * @property {string} event
 * @property {string} unit
 * @property {string} [point]
 * @property {string} [variant] Only in a diff.
 * @property {[parent: number, name: number, shade: number, value: number, other: number,
 *   sums?: Sums][]} frames
 *   Parents come first. The figures are a frame's own: a share and its samples, or in a diff the
 *   variant's and the baseline's.
 * @property {number} pruned How many frames were merged, for having at most `bar` per cent.
 * @property {number} bar
 *
 * @typedef {object} Data
 * @property {string} command
 * @property {string} version
 * @property {string[]} summary
 * @property {string[]} warnings
 * @property {Table[]} tables
 * @property {Record<string, PackedTable | undefined>} packed
 * @property {PackedFlame[]} flames
 * @property {number[]} edges Of the slices of time, in seconds; none if there is no timeline.
 * @property {Record<string, PackedTable & {sums: Sums[]} | undefined>} breakdowns Sums by row.
 * @property {string[]} names
 *
 * @typedef {object} View What one tab shows.
 * @property {HTMLElement} node
 * @property {(matches: Matcher) => void} search Comes first, and whenever the search changes.
 * @property {(settings: URLSearchParams) => void} show Follows every change of the address.
 * @property {(direction: number) => void} [step] Goes from one match to the next.
 *
 * @typedef {((text: string) => boolean) | null} Matcher Null while nothing is searched for.
 */

/** @type {Data} */
const DATA = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * The rows of a packed table as objects, in which an empty cell is "" or null.
 * @param {Partial<PackedTable>} table
 * @param {(row: PackedTable["rows"][0]) => boolean} wanted
 * @returns {any[]}
 */
function unpackRows({ columns = [], rows = [] }, wanted = () => true) {
  return rows.filter(wanted).map((row) => {
    const cells = columns.map(({ name, type }, at) => [
      name,
      type === "text" ? DATA.names[Number(row[at] ?? 0)] : (row[at] ?? null),
    ]);
    return Object.fromEntries(cells);
  });
}

/** @param {string} name @param {(row: PackedTable["rows"][0]) => boolean} [wanted] */
function records(name, wanted) {
  return unpackRows(DATA.packed[name] ?? {}, wanted);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}

/**
 * The largest of some numbers, or `least`. NaN does not count.
 * @param {number[]} numbers
 */
function largest(numbers, least = 0) {
  return numbers.reduce((most, number) => (number > most ? number : most), least);
}

/** About six round numbers, from `start` or just below to `span` further or just above. */
function roundSteps(/** @type {number} */ span, start = 0) {
  const unit = 10 ** Math.floor(Math.log10(span / 5));
  const step = unit * ([1, 2, 5].find((size) => size * unit >= span / 6) ?? 10);
  const first = Math.floor(start / step);
  const length = Math.ceil((start + span) / step) - first + 1;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

/** @param {string} a @param {string} b */
function compareText(a, b) {
  return Number(a > b) - Number(a < b);
}

/**
 * A search finds its own text, or what it matches as a regular expression, in either case.
 * One that is all in brackets is a name, such as [kernel.kallsyms], and not a set of letters.
 * @param {string} query
 * @returns {Matcher}
 */
function matcherOf(query) {
  if (!query) return null;
  const lower = query.toLowerCase();
  const contains = (/** @type {string} */ text) => text.toLowerCase().includes(lower);
  if (/^\[[^\]]*\]$/.test(query)) return contains;
  try {
    const pattern = new RegExp(query, "i");
    return (text) => contains(text) || pattern.test(text);
  } catch {
    return contains;
  }
}

/** @param {number} figure */
function figureText(figure) {
  const digits = figure >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return figure.toLocaleString("en-US", digits);
}

/** @param {number | null} percent */
function percentText(percent, decimals = 2) {
  return percent === null ? "" : `${percent.toFixed(decimals)}%`;
}

/** @param {number} count @param {string} noun */
function countText(count, noun) {
  return `${figureText(count)} ${noun}${count === 1 ? "" : "s"}`;
}
