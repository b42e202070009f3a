// A diff's throughput against its clients: a line of medians for each variant, and a dot a run.

const CHART = { width: 720, height: 280, left: 64, right: 24, top: 12, bottom: 42 };
const SERIES = 6;
const DODGE = 8; // between the variants' dots at one place, so that equal ones do not hide each other

/** @typedef {{variant: string, tps: number, at: string, collapsed?: number}} Reading */

/** Once the colours run out, they come again with dashes. @param {number} index */
function seriesStyle(index) {
  return `series-${index % SERIES}${index >= SERIES ? " dashed" : ""}`;
}

/** Pointing at a variant's name fades the others. @param {string[]} variants */
function chartLegend(variants) {
  const list = legend(variants.map((variant, index) => [seriesStyle(index), variant]));
  const single = (/** @type {number} */ chosen) => {
    for (const series of list.parentElement?.querySelectorAll("[data-variant]") ?? [])
      series.classList.toggle(
        "faded",
        chosen >= 0 && series.getAttribute("data-variant") !== `${chosen}`,
      );
  };
  [...list.children].forEach((item, index) => {
    const [enter, leave] = [() => single(index), () => single(-1)];
    furnish(
      item,
      { tabindex: 0, mouseenter: enter, focus: enter, mouseleave: leave, blur: leave },
      [],
    );
  });
  return list;
}

/** The parameters of the sweep, with the one for the horizontal axis first. */
function chartParameters() {
  const names = DATA.packed.runs?.columns.map((column) => column.name) ?? [];
  const runs = records("runs");
  const merit = (/** @type {string} */ name) => {
    const values = new Set(runs.map((run) => run[name])).size;
    return values > 1 && /client|thread|conn/i.test(name) ? Infinity : values;
  };
  return names.slice(0, names.indexOf("variant")).sort((a, b) => merit(b) - merit(a) || 0);
}

/**
 * Numbers are spaced by their size, or by its logarithm if they span much; the rest evenly.
 * @param {string[]} labels
 */
function horizontalScale(labels) {
  const numbers = labels.map(Number);
  const isNumeric = labels.length > 1 && numbers.every(Number.isFinite);
  const least = Math.min(...numbers);
  const isLog = isNumeric && least > 0 && largest(numbers) >= 16 * least;
  const places = isLog ? numbers.map(Math.log) : isNumeric ? numbers : labels.map((_, at) => at);
  const [from, to] = [Math.min(...places), Math.max(...places)];
  const margin = isNumeric ? 0.03 * (to - from) || 1 : 0.5;
  const room = CHART.width - CHART.left - CHART.right;
  const x = (/** @type {string} */ label) =>
    CHART.left +
    (room * (places[labels.indexOf(label)] - from + margin)) / (to - from + 2 * margin);
  return { x, isLog };
}

/** Those that have room. @param {string[]} labels @param {(label: string) => number} x */
function spacedLabels(labels, x) {
  let edge = -Infinity;
  return [...labels]
    .sort((a, b) => x(a) - x(b))
    .filter((label) => {
      const half = 4 * label.length + 2;
      if (x(label) - half < edge) return false;
      edge = x(label) + half;
      return true;
    });
}

/** From zero, in round steps. @param {number} most */
function verticalScale(most) {
  const ticks = roundSteps(most);
  const room = CHART.height - CHART.top - CHART.bottom;
  const y = (/** @type {number} */ tps) => CHART.top + room * (1 - tps / largest(ticks));
  // Longer numbers would not fit the margin.
  const notation = largest(ticks) >= 1e6 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en-US", { notation, maximumSignificantDigits: 3 });
  return { y, ticks, tickText: format.format };
}

/**
 * One kind of mark for every variant, so that no variant's line covers another's dots.
 * @param {string[]} variants
 * @param {Reading[]} readings
 * @param {(own: Reading[]) => Child[]} draw
 */
function layer(variants, readings, draw) {
  return variants.map((variant, index) =>
    fill(
      shape("g", { class: seriesStyle(index), "data-variant": index }),
      draw(readings.filter((one) => one.variant === variant)),
    ),
  );
}

/**
 * @param {string} axis What the readings are `at`; without one, each variant has its own place.
 * @param {string[]} variants
 * @param {Reading[]} medians
 * @param {Reading[]} runs
 */
function drawChart(axis, variants, medians, runs) {
  const labels = [...new Set(medians.map((median) => median.at))];
  const { x, isLog } = horizontalScale(labels);
  const { y, ticks, tickText } = verticalScale(largest(runs.map((run) => run.tps)) || 1);
  const { width, height, left, right, bottom } = CHART;
  const gap = axis ? Math.min(DODGE, (5 * DODGE) / variants.length) : 0;
  const place = (/** @type {Reading} */ { variant, at }) =>
    x(at) + gap * (variants.indexOf(variant) - (variants.length - 1) / 2);
  const dot = (/** @type {Reading} */ { variant, at, tps }, /** @type {string} */ style) =>
    shape(
      "circle",
      { class: style, cx: place({ variant, at, tps }), cy: y(tps), r: style === "run" ? 2 : 4 },
      shape(
        "title",
        {},
        `${variant}${axis && ` at ${axis}=${at}`}: ${figureText(tps)} tps, ${style}`,
      ),
    );
  const line = (/** @type {Reading[]} */ own) =>
    shape("polyline", { points: own.map((one) => `${place(one)},${y(one.tps)}`).join(" ") });
  const shownRuns = runs.filter((run) => labels.includes(run.at));
  const inOrder = [...medians].sort((a, b) => x(a.at) - x(b.at));
  const series = [
    ...layer(variants, inOrder, (own) => [line(own)]),
    ...layer(variants, shownRuns, (own) =>
      own.map((run) => dot(run, run.collapsed ? "collapsed" : "run")),
    ),
    ...layer(variants, inOrder, (own) => own.map((median) => dot(median, "median"))),
  ];
  const attributes = { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img" };
  return fill(shape("svg", { ...attributes, "aria-label": "Throughput, as in the table below" }), [
    ...ticks.flatMap((tick) => [
      shape("path", { d: `M${left} ${y(tick)}H${width - right}` }),
      shape("text", { class: "tick", x: left - 8, y: y(tick) + 4 }, tickText(tick)),
    ]),
    ...spacedLabels(labels, x).map((label) =>
      shape("text", { x: x(label), y: height - bottom + 18 }, label),
    ),
    shape("text", { x: (left + width - right) / 2, y: height - 4 }, axis, isLog && ", log scale"),
    ...series,
  ]);
}

/** A chart for each setting of the other parameters, or nothing if throughput is unknown. */
function throughputCharts() {
  const [axis = "", ...others] = chartParameters();
  const settingOf = (/** @type {any} */ row) =>
    others.map((name) => `${name}=${row[name]}`).join(", ");
  const reading = (
    /** @type {any} */ row,
    /** @type {string} */ variant,
    /** @type {number} */ tps,
  ) => ({
    variant,
    tps,
    at: axis ? row[axis] : variant,
    collapsed: row.collapsed,
  });
  const rows = records("throughput");
  const runs = groupBy(records("runs"), settingOf);
  const variants = [...new Set(rows.flatMap((row) => [row.baseline, row.variant]))];
  const figures = [...groupBy(rows, settingOf)].map(([setting, own]) => {
    // Each variant's row repeats the baseline's figure.
    const bases = groupBy(
      own.filter((row) => row.base !== null),
      (row) => row[axis],
    );
    const medians = [
      ...[...bases.values()].map(([row]) => reading(row, row.baseline, row.base)),
      ...own.map((row) => reading(row, row.variant, row.value)),
    ].filter(({ tps }) => tps !== null);
    const dots = (runs.get(setting) ?? []).map((run) => reading(run, run.variant, run.tps));
    const chart = drawChart(axis, variants, medians, dots);
    return element("figure", {}, setting && element("figcaption", {}, setting), chart);
  });
  if (figures.length === 0) return null;
  return element(
    "section",
    {},
    element("h2", {}, "Transactions a second"),
    chartLegend(variants),
    fill(element("div", { class: "figures" }), figures),
    note("Large dots are medians, small ones are runs, and rings are runs that collapsed."),
    axis && note("Variants stand side by side at each place. Point at a name to see it alone."),
  );
}
