// One function's source and instructions, with cold stretches folded.

const WARM_PERCENT = 0.5;

const HOT_PERCENT = 10;
const CONTEXT = 2;

/**
 * @typedef {object} Instruction
 * @property {string} address
 * @property {string} instruction
 * @property {string} line
 * @property {string} source
 * @property {number | null} percent Of the function, as are all here.
 * @property {number | null} blamed_percent
 * @property {string} kind
 * @property {string} doubt
 * @property {string} field
 * @property {number | null} omitted Instructions before it that the file lacks; 0 if unknown.
 *
 * @typedef {{sampled: string, blamed: string, symbol: string, percent: number}} Link
 */

/** @param {Instruction} instruction */
function heatOf({ percent, blamed_percent }) {
  return Math.max(percent ?? 0, blamed_percent ?? 0);
}

class Listing {
  /** @param {Routine} routine */
  constructor(routine) {
    const isOwn = (/** @type {unknown[]} */ row) => row[0] === routine.index;
    this.routine = routine;
    /** @type {Instruction[]} */
    this.instructions = records("code", isOwn);
    /** @type {Link[]} */
    this.links = records("links", isOwn);
    this.linksFrom = groupBy(this.links, (link) => link.sampled);
    this.hottest = largest(this.instructions.map(heatOf));
    /** @type {Map<string, HTMLElement>} */
    this.rows = new Map();
    /** @type {Set<number>} */
    this.shown = new Set();
    this.body = element("tbody");
    this.arrows = shape("svg", { class: "arrows", "aria-hidden": "true" });
    this.gutter = element("th", { class: "gutter" });
    const head = element(
      "tr",
      {},
      element("th", { class: "number" }, "blamed"),
      element("th", { class: "number" }, "raw"),
      this.gutter,
      element(
        "th",
        { class: "text", colspan: 2 },
        "arrows lead from samples to what they waited for",
      ),
    );
    const grid = element("table", { class: "listing" }, element("thead", {}, head), this.body);
    this.node = element("div", { class: "scroller" }, grid, this.arrows);
    new ResizeObserver(() => drawArrows(this)).observe(grid);
  }

  /** @param {boolean} isFolded @param {string} [address] One to show, warm or not. */
  fold(isFolded, address) {
    const warmLinks = this.links.filter((link) => link.percent >= WARM_PERCENT);
    const wanted = new Set([address, ...warmLinks.map((link) => link.blamed)]);
    const warm = Math.min(WARM_PERCENT, this.hottest);
    this.shown.clear();
    this.instructions.forEach((instruction, at) => {
      if (isFolded && heatOf(instruction) < warm && !wanted.has(instruction.address)) return;
      for (let near = at - CONTEXT; near <= at + CONTEXT; near++) this.shown.add(near);
    });
    // A fold takes a row itself, so it is not worth one instruction.
    for (const at of [...this.shown]) if (this.shown.has(at + 2)) this.shown.add(at + 1);
    this.draw();
  }

  draw() {
    /** @type {Child[]} */
    const rows = [];
    const { instructions, shown } = this;
    this.rows.clear();
    for (let at = 0; at < instructions.length;) {
      const first = at++;
      if (shown.has(first)) {
        rows.push(...this.preamble(first), this.instructionRow(instructions[first]));
        continue;
      }
      while (at < instructions.length && !shown.has(at)) at++;
      rows.push(this.foldRow(first, at));
    }
    fill(this.body, [...rows, this.routine.omitted > 0 && omissionRow(this.routine.omitted)]);
    drawArrows(this);
  }

  /** That with the most blame or, if it has all gone elsewhere, the most samples. */
  hottestRow() {
    const [hottest] = [...this.instructions].sort(
      (a, b) => (b.blamed_percent ?? 0) - (a.blamed_percent ?? 0) || heatOf(b) - heatOf(a),
    );
    return this.rows.get(hottest?.address);
  }

  /** What goes above an instruction: a gap, and its source if that is not the last one's. */
  preamble(/** @type {number} */ at) {
    const { line, source, omitted } = this.instructions[at];
    const last = this.shown.has(at - 1) && omitted === null ? this.instructions[at - 1] : null;
    const isNew = (line || source) && (line !== last?.line || source !== last?.source);
    const label = line && element("span", {}, line);
    return [
      omitted !== null && omissionRow(omitted),
      isNew && wideRow("source", element("code", {}, source), label),
    ];
  }

  /** @param {number} first @param {number} end */
  foldRow(first, end) {
    const inside = this.instructions.slice(first, end);
    const blamed = inside.reduce((sum, { blamed_percent }) => sum + (blamed_percent ?? 0), 0);
    const count = inside.reduce((sum, { omitted }) => sum + 1 + (omitted ?? 0), 0);
    const click = () => {
      for (let at = first; at < end; at++) this.shown.add(at);
      this.draw();
      this.rows.get(inside[0].address)?.focus({ preventScroll: true });
    };
    const text = `⋯ ${countText(count, "instruction")}, ${percentText(blamed, 1)}`;
    return wideRow("fold", element("button", { class: "stop", click }, text));
  }

  /** @param {Instruction} instruction */
  instructionRow(instruction) {
    const { address, percent, blamed_percent: blamed } = instruction;
    const meter = (/** @type {number | null} */ share, /** @type {string} */ style) =>
      sized(element("td", { class: `number meter ${style}` }, percentText(share)), {
        share: (share ?? 0) / this.hottest || 0,
      });
    const light = () => lightArrows(this, address);
    const row = element(
      "tr",
      { class: "stop", tabindex: -1, mouseenter: light, focus: light },
      meter(blamed, "blamed"),
      meter(percent, "raw"),
      element("td"),
      element("td", { class: "address" }, address),
      element(
        "td",
        { class: "text" },
        element("code", {}, instruction.instruction),
        ...this.remarks(instruction),
      ),
    );
    row.classList.toggle("hot", (blamed ?? 0) >= HOT_PERCENT);
    this.rows.set(address, row);
    return row;
  }

  /** @param {Instruction} instruction */
  remarks({ address, kind, field, doubt, blamed_percent }) {
    const isWarm = (blamed_percent ?? 0) >= WARM_PERCENT;
    const far = this.linksFrom.get(address)?.find((link) => link.symbol);
    const place = far && placeOf(far.symbol, this.routine.image, this.routine.event, far.blamed);
    return [
      isWarm && kind && element("mark", { title: doubt || false }, kind),
      field && element("span", { class: isWarm ? "field" : "faint" }, field),

      far &&
        far.percent >= WARM_PERCENT &&
        element(
          "span",
          { class: "faint" },
          `${percentText(far.percent, 1)} waited in `,
          place ? element("a", { href: place }, far.symbol) : far.symbol,
        ),
    ];
  }
}

/** @param {string} style @param {...Child} children */
function wideRow(style, ...children) {
  const wide = element("td", { colspan: 2 }, ...children);
  return element("tr", { class: style }, element("td", { colspan: 3 }), wide);
}

/** @param {number} count */
function omissionRow(count) {
  const text = count
    ? `${countText(count, "instruction")} without samples, not in this file`
    : "the listing has a gap";
  return wideRow("fold", `⋯ ${text}`);
}
