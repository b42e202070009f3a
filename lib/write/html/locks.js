// The locks in the selected stretch: a list of them, beside the waiters and holders of one.

/**
 * @typedef {object} LockCost
 * @property {string} name
 * @property {number} waited Nanoseconds, asleep or spinning.
 * @property {any[]} asleep Rows by caller, of the event that measures sleep.
 * @property {any[]} running Likewise, of the first event on the CPU.
 * @property {number} percent Of that event.
 * @property {any[]} holders Rows by holder and by what it was doing.
 */

/** @type {Record<string, string | undefined>} */
const WITHOUT_HOLDER = {
  "[unknown]": "the holder is unknown",
  "[lock free]": "the lock was free, and its waiter not yet running",
};

const WAITING = KNOWS_SLEEP ? "asleep or spinning" : "spinning (sleep was not recorded)";

/** Those that were waited for come first. @returns {LockCost[]} */
function rankedLocks() {
  const totals = rowsIn("totals");
  const sleeps = totals.filter(({ kind }) => kind === "asleep");
  const sleep = sleeps.find(({ event }) => event === "wait") ?? sleeps[0];
  const cpu = totals.find(({ kind }) => kind === "running");
  const byLock = (/** @type {string} */ name) => groupBy(rowsIn(name), (row) => row.lock);
  const [threads, holders] = [byLock("threads"), byLock("holders")];
  const locks = [...byLock("locks")].map(([name, rows]) => {
    const running = rows.filter(({ event }) => event === cpu?.event);
    return {
      name,
      waited: totalPeriod(threads.get(name) ?? []),
      asleep: rows.filter(({ event }) => event === sleep?.event),
      running,
      percent: running.length && (100 * totalPeriod(running)) / cpu.period,
      holders: holders.get(name) ?? [],
    };
  });
  return locks.sort((a, b) => b.waited - a.waited || b.percent - a.percent);
}

/** "XLogFlush 75%, XLogInsertRecord 25%" @param {any[]} rows */
function callersText(rows) {
  const callers = mainShares(rows, "caller");
  return callers.map(({ name, share }) => `${name} ${share}`).join(", ");
}

/** "81% in I/O, in fdatasync; 14% running", as in hotlock's own tables. @param {any[]} rows */
function doingsText(rows) {
  const doings = mainShares(rows, "doing");
  return doings.map(({ name, share }) => (share === "100%" ? name : `${share} ${name}`)).join("; ");
}

/** The lines below a lock's row. @param {LockCost} lock */
function holderRemarks({ holders }) {
  const whole = totalPeriod(holders);
  return addUp(holders, "holder")
    .filter(({ period }) => period >= LEAST_SHARE * whole)
    .map(({ name, period, parts }) => {
      const phrase =
        WITHOUT_HOLDER[name] ?? `blocked ${parts[0].blocked} ${name}: ${doingsText(parts)}`;
      return {
        remark: `${percentText((100 * period) / whole, 0).padStart(4)} ${phrase}`,
        depth: 1,
      };
    });
}

function lockTables() {
  const locks = rankedLocks();
  const waiting = locks.reduce((sum, lock) => sum + lock.waited, 0);
  const rows = locks.flatMap((lock) => [
    {
      waited: secondsText(lock.waited),
      asleep: secondsText(totalPeriod(lock.asleep)),
      percent: lock.percent ? percentText(lock.percent) : "",
      lock: lock.name,
      callers: callersText(lock.asleep.length ? lock.asleep : lock.running),
    },
    ...(lock.waited >= LEAST_SHARE * waiting ? holderRemarks(lock) : []),
  ]);
  /** @type {ColumnPlan[]} */
  const plans = [
    ["waited", "real", "waited s"],
    ["asleep", "real", "asleep s"],
    ["percent", "percent", "of CPU"],
    ["lock", "text"],
    ["callers", "text"],
  ];
  return tableOf("Locks", plans, rows, [
    `Waiting is ${WAITING}, in any code.`,
    "Only the whole recording has the time held and the longest wait.",
    "Locks and holders were identified from the whole recording; --time has less to go by.",
  ]);
}

/**
 * A table of rows with their seconds, and their shares of `whole`.
 * @param {string} title
 * @param {any[]} rows
 * @param {number} whole
 * @param {ColumnPlan[]} plans
 * @param {string} remark
 */
function waitingTable(title, rows, whole, plans, remark) {
  const shown = largestFirst(rows).map((row) => ({
    ...row,
    share: percentText((100 * row.period) / whole),
    seconds: secondsText(row.period),
  }));
  return tableOf(title, [["share", "percent"], ["seconds", "real"], ...plans], shown, [remark]);
}

/** @param {LockCost} lock */
function tablesOfLock({ name, asleep, holders }) {
  const own = (/** @type {string} */ breakdown) =>
    rowsIn(breakdown).filter((row) => row.lock === name);
  const blocking = totalPeriod(holders);
  return [
    ...waitingTable(
      "Holders",
      holders.map((row) =>
        WITHOUT_HOLDER[row.holder]
          ? { ...row, blocked: "", doing: WITHOUT_HOLDER[row.holder] }
          : row,
      ),
      blocking,
      [
        ["blocked", "text"],
        ["holder", "text"],
        ["doing", "text"],
      ],
      "The time for which each kept others waiting, whatever the filters." +
        (holders.some((row) => row.blocked === "until")
          ? " Until: only the function that released the lock is known."
          : ""),
    ),
    ...waitingTable(
      "Waiters",
      asleep,
      totalPeriod(asleep),
      [["caller", "text"]],
      "The time asleep, by the function that asked for the lock.",
    ),
    ...waitingTable(
      "Stalls of the holders",
      own("holder_stalls"),
      blocking,
      [["holder", "text"], ...STALL_COLUMNS],
      "The part of the waiting that holders spent at each. The kinds are from the whole recording.",
    ),
    ...eventTables("On the CPU", own("locks"), ["running"], [["caller", "text"]]),
  ];
}

/** @param {LockCost} lock */
function lockFacts({ waited, percent, holders }) {
  return [
    waited > 0 && `${secondsText(waited)} s waited, ${WAITING}`,
    percent > 0 && `${percentText(percent)} of CPU`,
    waited > 0 && holders.length === 0 && "no holder is known",
  ]
    .filter(Boolean)
    .join(" · ");
}

class LocksView extends SplitView {
  constructor() {
    super("locks", "Locks");
    this.locks = rankedLocks();
    /** @type {TableView[]} */
    this.tables = [];
    this.links = this.locks.map(({ name, waited }) =>
      this.listLink({ lock: name }, waited > 0 ? (waited / 1e9).toFixed(2) : "", name),
    );
  }

  /** @param {Matcher} matches */
  search(matches) {
    const found = this.links.filter((_, at) => !matches || matches(this.locks[at].name));
    const heading = element("h2", {}, KNOWS_SLEEP ? "Seconds waited" : "Seconds spent spinning");
    fill(this.list, found.length ? [heading, ...found] : [note("No lock matches.")]);
  }

  /** @param {URLSearchParams} settings */
  show(settings) {
    const name = settings.get("lock") ?? this.locks[0]?.name ?? "";
    const at = this.locks.findIndex((lock) => lock.name === name);
    if (this.choose(this.links[at], name)) this.draw(name, this.locks[at]);
    for (const table of this.tables) table.show(settings);
  }

  /** @param {string} name @param {LockCost | undefined} lock */
  draw(name, lock) {
    this.tables = (lock ? tablesOfLock(lock) : []).map((one) => new TableView(one, FIRST_ROWS));
    const facts = element("span", { class: "faint" }, lock ? lockFacts(lock) : "no samples here");
    fill(this.pane, [
      element("header", {}, element("h2", {}, name), facts),
      element("div", { class: "tables" }, ...this.tables.map((table) => table.node)),
    ]);
  }
}
