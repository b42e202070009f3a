// The tables for people: sorted, searched, and drawn a few rows at a time.

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

/**
 * The number in a cell such as "1,234", "below 0.53%" or "* +4.1%", or NaN.
 * @param {string} text
 */
function numberIn(text) {
  if (text.endsWith("new")) return Infinity;
  if (text.endsWith("vanished")) return -100;
  return parseFloat(/-?\d[\d,]*(\.\d+)?(e[+-]\d+)?/.exec(text)?.[0].replaceAll(",", "") ?? "");
}

/**
 * Empty cells come last either way. Rows that tie were ranked before they were rounded.
 * @param {Row[]} rows
 * @param {number} at
 * @param {string} type
 * @param {number} direction
 */
function sortRows(rows, at, type, direction) {
  const keyed = rows.map((row) => {
    const text = row.cells[at];
    const isText = type === "address" || (type === "text" && !/^-?[\d.]+$/.test(text));
    const number = isText ? 0 : numberIn(text);
    const key = type === "address" ? text.padStart(16) : isText ? text.toLowerCase() : "";
    return { row, key, number, isEmpty: !text || Number.isNaN(number) };
  });
  if (type !== "text" && direction > 0) keyed.reverse();
  keyed.sort(
    (a, b) =>
      Number(a.isEmpty) - Number(b.isEmpty) ||
      direction * (compareText(a.key, b.key) || a.number - b.number || 0),
  );
  return keyed.map(({ row }) => row);
}

/**
 * The rows that match and, in a tree, those that lead to them.
 * @param {Table} table
 * @param {(text: string) => boolean} matches
 */
function searchRows({ rows, layout }, matches) {
  const found = [];
  let wantedAbove = 0;
  for (const row of [...rows].reverse()) {
    const depth = layout === "tree" && !row.remark ? (row.depth ?? 0) : Infinity;
    if (depth >= wantedAbove && !row.cells.some(matches) && !matches(row.remark ?? "")) continue;
    found.push(row);
    if (depth < Infinity) wantedAbove = depth;
  }
  return found.reverse();
}

/** The column that says what a row is about, and so stays in sight. @param {Table} table */
function nameColumn({ columns, layout }) {
  const isName = (/** @type {Column} */ { name, type }) =>
    type === "text" && !["image", "blocked"].includes(name);
  return layout === "columns" ? columns.findIndex(isName) : -1;
}

class TableView {
  /** @param {Table} table @param {number} firstRows */
  constructor(table, firstRows) {
    this.table = table;
    this.firstRows = this.limit = table.layout === "columns" ? firstRows : MORE_ROWS;
    this.rows = table.rows;
    this.order = { at: -1, direction: 0 };
    this.setting = `sort ${table.title}`.trim();
    this.isStale = true;
    this.canSort = table.layout === "columns" && table.rows.length > 1;
    const shares = table.rows.flatMap((row) =>
      row.cells.filter((_, at) => table.columns[at].type === "percent"),
    );
    this.widest = largest(shares.map(numberIn));
    this.reach = intervalReach(table);
    this.headings = table.columns.map((column, at) => this.heading(column, at));
    this.nameColumn = nameColumn(table);
    this.headings[this.nameColumn]?.classList.add("name");
    this.body = element("tbody");
    this.more = element("button", { class: "more stop", click: () => this.showMore() });
    const hasHead = table.columns.some((column) => column.heading);
    const head = hasHead && element("thead", {}, element("tr", {}, ...this.headings));
    const grid = element("table", { class: table.layout }, head, this.body);
    this.node = element(
      "section",
      {},
      table.title && element("h2", {}, table.title),
      table.rows.length > 0 && element("div", { class: "scroller" }, grid),
      this.more,
      ...table.notes.map(note),
    );
  }

  /** @param {Column} column @param {number} at */
  heading({ heading, type, name }, at) {
    if (isInterval(name)) return intervalHeading(heading, this.reach);
    const style = type === "text" ? "text" : "number";
    const label =
      this.canSort && heading && element("button", { click: () => this.sort(at) }, heading);
    return element("th", { class: style, scope: "col" }, label || heading);
  }

  /** Each press goes on: the likelier direction, the other, and the order that hotlock gave. */
  sort(/** @type {number} */ at) {
    const first = this.table.columns[at].type === "text" ? 1 : -1;
    const now = this.order.at === at ? this.order.direction : 0;
    const direction = now === 0 ? first : now === first ? -first : 0;
    const order = direction ? `${direction * (at + 1)}` : "";
    navigate({ [this.setting]: order }, "replaceState");
  }

  /** @param {URLSearchParams} settings The order is a column's number, negative for falling. */
  show(settings) {
    const order = Number(settings.get(this.setting));
    const at = Math.abs(order) - 1;
    const direction = this.canSort && this.headings[at] ? Math.sign(order) : 0;
    const isSame = direction === this.order.direction && (!direction || at === this.order.at);
    if (isSame && !this.isStale) return;
    this.isStale = false;
    this.order = { at, direction };
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    if (direction)
      this.headings[at].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    this.draw();
  }

  /** @param {Matcher} matches */
  search(matches) {
    this.rows = matches ? searchRows(this.table, matches) : this.table.rows;
    this.limit = this.firstRows;
    this.node.hidden = Boolean(matches) && this.rows.length === 0;
    this.isStale = true;
  }

  showMore() {
    const first = this.limit;
    this.limit = 2 * first + MORE_ROWS;
    this.draw();
    this.body.rows[first].tabIndex = -1;
    this.body.rows[first].focus({ preventScroll: true });
  }

  draw() {
    const { at, direction } = this.order;
    const sortable = () => this.rows.filter((row) => row.remark === undefined);
    const rows = direction
      ? sortRows(sortable(), at, this.table.columns[at].type, direction)
      : this.rows;
    fill(
      this.body,
      rows.slice(0, this.limit).map((row) => this.row(row)),
    );
    this.more.hidden = rows.length <= this.limit;
    this.more.textContent = `Show more (${countText(rows.length - this.limit, "row")} left)`;
  }

  /** @param {Row} row */
  row(row) {
    const isMixed = Object.keys(row.tones ?? {}).length > 1;
    const node = element("tr", { class: (!isMixed && row.tone) || false });
    if (row.remark === undefined) {
      const cells = row.cells.map((_, at) => this.cell(row, at));
      cells[this.nameColumn]?.classList.add("name");
      return fill(node, cells);
    }
    const { layout, columns } = this.table;
    const start =
      layout === "tree" ? columns.length - 1 : Math.min(row.depth ?? 0, columns.length - 1);
    const remark = element(
      "td",
      { class: "remark", colspan: columns.length - start },
      ...linkedRemark(row.remark),
    );
    return fill(node, [start > 0 && element("td", { colspan: start }), remark]);
  }

  /** @param {Row} row @param {number} at */
  cell(row, at) {
    const { columns, layout } = this.table;
    const { name, type } = columns[at];
    const text = row.cells[at];
    if (isInterval(name)) return intervalCell(this.table, row, at, this.reach);
    if (type === "percent" && text)
      return sized(element("td", { class: "number meter" }, text), {
        share: numberIn(text) / this.widest || 0,
      });
    if (type !== "text")
      return element("td", { class: `number ${type} ${row.tones?.[name] ?? ""}` }, text);
    const image = row.cells[columns.findIndex((column) => column.name === "image")];
    const cell = element(
      "td",
      { class: name === "image" ? "text faint" : "text", title: text.length > 40 && text },
      ...linkedCell(name, text, image),
    );
    return layout === "tree" && at === columns.length - 1
      ? sized(cell, { depth: row.depth ?? 0 })
      : cell;
  }
}

/** @returns {View} */
function tablesView() {
  const firstRows = DATA.tables.length > 1 ? FIRST_ROWS : 3 * FIRST_ROWS;
  const shown = selectedStretch() === WHOLE ? wholeTables() : stretchTables();
  const tables = shown.map((table) => new TableView(table, firstRows));
  const charts = throughputCharts();
  const hasAxis = chartParameters().length > 0;
  const nothing = note(tables.length ? "No row matches." : "There are no samples here.");
  const isCut = DATA.tables.some(({ rows, layout }) => layout === "columns" && rows.length >= 500);
  const limits = isCut && note("A long table holds only its top rows, unless made with --limit 0.");
  return {
    node: fill(element("div", { class: "tables" }), [
      verdictLegend(),
      hasAxis && charts,
      ...tables.map((table) => table.node),
      !hasAxis && charts,
      nothing,
      limits,
    ]),
    search(matches) {
      for (const table of tables) table.search(matches);
      if (charts) charts.hidden = Boolean(matches);
      nothing.hidden = tables.some((table) => !table.node.hidden);
    },
    show(settings) {
      for (const table of tables) table.show(settings);
    },
  };
}
