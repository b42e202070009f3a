// The tables that the page adds up itself, for the selected stretch of time.

/** @typedef {[name: string, type: string, heading?: string]} ColumnPlan */

/** @type {Record<string, string | undefined>} */
const CAUSE_MEANINGS = {
  spread: "misses the cache",
  shared: "contends with another thread for its cache line",
  compact: "a mispredicted branch, a chain of hits, or eviction between uses",
  sequential: "is probably prefetched",
  "[unknown]": "the samples do not tell",
};

const CAUSES_OF_A_STRETCH =
  "The shares are of the stretch. Each stall's cause and evidence are from the whole recording; " +
  "--time has less to go by.";

/** @type {ColumnPlan[]} */
const STALL_COLUMNS = [
  ["stall", "text"],
  ["kind", "text"],
  ["line", "text"],
  ["subject", "text", "waiting on"],
];

const KNOWS_SLEEP = rowsIn("threads", WHOLE).some(
  ({ state }) => state && !["running", "spinning"].includes(state),
);

const LEAST_SHARE = 0.03; // of a lock's waiting, for a caller or holder to be named beside the lock

/**
 * Columns that are empty throughout are left out, as in hotlock's own tables.
 * @param {string} title
 * @param {ColumnPlan[]} plans
 * @param {any[]} rows Each has a text for each column, or is a remark.
 * @param {string[]} notes
 * @returns {Table[]} None if there are no rows.
 */
function tableOf(title, plans, rows, notes = []) {
  const columns = plans
    .filter(([name]) => rows.some((row) => row[name]))
    .map(([name, type, heading = name]) => ({ name, type, heading }));
  const cells = (/** @type {any} */ row) => columns.map(({ name }) => row[name] ?? "");
  const shown = rows.map((row) => (row.remark ? { ...row, cells: [] } : { cells: cells(row) }));
  return rows.length ? [{ name: "", title, layout: "columns", columns, rows: shown, notes }] : [];
}

/** With the digits of hotlock's own tables. @param {number} nanoseconds */
function secondsText(nanoseconds) {
  const seconds = nanoseconds / 1e9;
  if (seconds >= 99.95) return figureText(seconds);
  return seconds > 0 ? seconds.toFixed(seconds >= 9.995 ? 1 : seconds >= 0.1 ? 2 : 3) : "";
}

/** The few values of a column that have most of the rows. @param {any[]} rows @param {string} column */
function mainShares(rows, column) {
  const whole = totalPeriod(rows);
  return addUp(rows, column)
    .filter(({ name, period }) => name && !isStandIn(name) && period >= LEAST_SHARE * whole)
    .slice(0, 3)
    .map(({ name, period }) => ({ name, share: percentText((100 * period) / whole, 0) }));
}

/**
 * A table for each event of some kinds, with the rows' shares of it.
 * @param {string} title
 * @param {any[]} rows Of a breakdown.
 * @param {string[]} kinds
 * @param {ColumnPlan[]} plans
 * @param {string[]} [notes]
 */
function eventTables(title, rows, kinds, plans, notes) {
  const totals = rowsIn("totals").filter((total) => kinds.includes(total.kind));
  return totals.flatMap(({ event, kind, period: whole }) => {
    const isSampled = kind === "running";
    const shown = largestFirst(rows.filter((row) => row.event === event)).map((row) => ({
      ...row,
      share: percentText((100 * row.period) / whole),
      amount: isSampled ? Math.round(row.samples).toLocaleString("en-US") : secondsText(row.period),
    }));
    /** @type {ColumnPlan[]} */
    const figures = [
      ["share", "percent"],
      ["amount", "real", isSampled ? "samples" : "seconds"],
    ];
    const heading = totals.length > 1 ? `${title}: ${event}` : title;
    return tableOf(heading, [...figures, ...plans], shown, notes);
  });
}

function threadTables() {
  const states = rowsIn("threads").filter((row) => row.state);
  const rows = states.map(({ state, period }) => ({
    state,
    share: percentText((100 * period) / totalPeriod(states)),
    seconds: secondsText(period),
  }));
  /** @type {ColumnPlan[]} */
  const plans = [
    ["share", "percent"],
    ["seconds", "real"],
    ["state", "text"],
  ];
  return KNOWS_SLEEP ? tableOf("Threads", plans, rows) : [];
}

function causeTables() {
  const causes = rowsIn("causes").filter((row) => CAUSE_MEANINGS[row.cause]);
  if (causes.every((row) => row.cause === "[unknown]")) return [];
  const meant = causes.map((row) => ({ ...row, meaning: CAUSE_MEANINGS[row.cause] }));
  const explained = rowsIn("stalls").filter((row) => row.cause);
  /** @type {(...names: string[]) => ColumnPlan[]} */
  const texts = (...names) => names.map((name) => [name, "text"]);
  const notes = selectedStretch() === WHOLE ? [] : [CAUSES_OF_A_STRETCH];
  const evidence = texts("stall", "cause", "evidence");
  return [
    ...eventTables("Causes of stalls", meant, ["running"], texts("cause", "meaning"), notes),
    ...eventTables("Evidence for the causes", explained, ["running"], evidence, notes),
  ];
}

/** What takes the place of the overview's tables while a stretch is selected. */
function stretchTables() {
  const kinds = ["running", "holding"];
  /** @type {(title: string, name: string, plans: ColumnPlan[], more?: string[]) => Table[]} */
  const tables = (title, name, plans, more = []) =>
    eventTables(title, rowsIn(name), kinds, plans, [
      ...(DATA.breakdowns[name]?.notes ?? []),
      ...more,
    ]);
  return [
    ...threadTables(),
    ...lockTables(),
    ...tables("Functions", "functions", [
      ["image", "text"],
      ["symbol", "text"],
    ]),
    ...tables("Stalls", "stalls", STALL_COLUMNS, ["The kinds are from the whole recording."]),
    ...causeTables(),
    ...eventTables("Off the CPU", rowsIn("waits"), ["asleep"], [["reason", "text"]]),
  ];
}

/** hotlock's own tables, with the causes. The timeline takes the place of the text's strips. */
function wholeTables() {
  const tables = DATA.tables.map((table) =>
    table.name === "activity" && hasTimeline() ? { ...table, rows: [] } : table,
  );
  const after = tables.findIndex((table) => table.title === "Stalls") + 1;
  tables.splice(after || tables.length, 0, ...causeTables());
  return tables;
}
