// A diff's intervals as bars. A bar draws what its cell says, "-12..+5", around the change before it.

const BAR_WIDTH = 140;
const BAR_HEIGHT = 14;

/** @param {string} name Of a column. */
function isInterval(name) {
  return DATA.command === "diff" && /^interval_\d+$/.test(name);
}

/**
 * The change, in per cent, at the edge of all a table's bars. It suits the top rows, since the
 * wide intervals of the rare ones would flatten the rest.
 * @param {Table} table
 */
function intervalReach({ columns, rows }) {
  const ends = rows
    .slice(0, FIRST_ROWS)
    .flatMap((row) => row.cells.filter((_, at) => isInterval(columns[at].name)))
    .flatMap((text) => text.split(".."))
    .map((end) => Math.abs(numberIn(end)));
  return [5, 10, 25, 50].find((reach) => reach >= largest(ends)) ?? 100;
}

/** @param {string} heading @param {number} reach */
function intervalHeading(heading, reach) {
  const marks = [`-${reach}%`, "0", `+${reach}%`].map((mark) => element("span", {}, mark));
  const scale = element("span", { class: "scale" }, ...marks);
  return element("th", { class: "interval", scope: "col" }, scale, heading);
}

/** Only a confirmed change has a colour. @param {Table} table @param {Row} row @param {number} at */
function intervalTone({ columns }, row, at) {
  const own = row.tones?.[columns[at - 1].name];
  return (own ?? (row.cells[at - 1].startsWith("*") && row.tone)) || "unsure";
}

/** What a diff's colours, marks and figures mean. It stays in sight above the tables. */
function verdictLegend() {
  if (DATA.command !== "diff") return null;
  const tones = new Set(
    DATA.tables.flatMap(({ rows }) =>
      rows.flatMap(({ tone, tones }) => (tones ? Object.values(tones) : tone)),
    ),
  );
  /** @type {[string, string][]} */
  const colours = [
    ["good", "confirmed better"],
    ["bad", "confirmed worse"],
    ["hot", "confirmed, and neither"],
  ];
  const ownCost = "A function's figure is its own cost; the flame graph adds its callees.";
  const notes = [...(DATA.packed.legend?.notes ?? []), ...(DATA.flames.length ? [ownCost] : [])];
  const used = colours.filter(([tone]) => tones.has(tone));
  return element("div", { class: "verdicts" }, used.length > 0 && legend(used), ...notes.map(note));
}

/** @param {Table} table @param {Row} row @param {number} at @param {number} reach */
function intervalCell(table, row, at, reach) {
  const text = row.cells[at];
  if (!text) return element("td");
  const [low, high] = text.split("..").map(numberIn);
  const change = numberIn(row.cells[at - 1]);
  const [middle, y] = [BAR_WIDTH / 2, BAR_HEIGHT / 2];
  const x = (/** @type {number} */ percent) =>
    middle + (middle - 6) * Math.max(-1, Math.min(percent / reach, 1));
  const [left, right] = [x(low), x(Number.isNaN(high) ? Infinity : high)];
  const bar = shape(
    "svg",
    { class: intervalTone(table, row, at), width: BAR_WIDTH, height: BAR_HEIGHT },

    shape("path", { class: "zero", d: `M${middle} -3v${BAR_HEIGHT + 7}` }),
    shape("rect", { x: left, y: y - 3, width: Math.max(right - left, 1), height: 6, rx: 1 }),
    low < -reach && shape("path", { d: `M${x(-reach) - 1} ${y - 4}l-5 4l5 4z` }),
    !(high <= reach) && shape("path", { d: `M${x(reach) + 1} ${y - 4}l5 4l-5 4z` }),
    Math.abs(change) <= reach &&
      shape("path", { class: "point", d: `M${x(change) - 1} ${y - 5}h2v10h-2z` }),
  );
  return element("td", { class: "interval" }, bar, text);
}
