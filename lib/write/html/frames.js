// The frames of a flame graph as a tree, in the selected stretch of time.

const SHADES = ["program", "library", "kernel", "merged"];

/**
 * @typedef {object} Frame
 * @property {number} index The same in every stretch.
 * @property {string} name
 * @property {string} shade
 * @property {Frame | null} parent
 * @property {Frame[]} children In order of name.
 * @property {number} depth
 * @property {Figures} own
 * @property {number} value With all below it, as is `other`.
 * @property {number} other
 *
 * @typedef {{value: number, other: number}} Figures As in a PackedFlame.
 */

/**
 * A function from a frame as it is in the file to its own figures.
 * @param {PackedFlame} flame
 * @returns {(frame: PackedFlame["frames"][0]) => Figures}
 */
function ownFigures({ event }) {
  const stretch = selectedStretch();
  if (stretch === WHOLE) return ([, , , value, other]) => ({ value, other });
  const total = rowsIn("totals").find((row) => row.event === event);
  return ([, , , , , sums = []]) => {
    const { samples, period } = amountIn(sums, stretch);
    // A wait may reach into the stretch from before it, so waits are not counted.
    return {
      value: total ? (100 * period) / total.period : 0,
      other: total?.kind === "running" ? samples : 0,
    };
  };
}

/** @param {PackedFlame} flame */
function unpackFrames(flame) {
  /** @type {Frame[]} */
  const frames = [];
  const figuresOf = ownFigures(flame);
  for (const [index, packed] of flame.frames.entries()) {
    const [parentAt, nameAt, shadeAt] = packed;
    const parent = frames[parentAt] ?? null;
    const shade = parent ? SHADES[shadeAt] : "root";
    const name = !parent ? "all" : shade === "merged" ? "(small frames)" : DATA.names[nameAt];
    const depth = parent ? parent.depth + 1 : 0;
    const own = figuresOf(packed);
    const frame = { index, name, shade, parent, children: [], depth, own, ...own };
    parent?.children.push(frame);
    frames.push(frame);
  }
  for (const frame of [...frames].reverse()) {
    frame.children.sort((a, b) => compareText(a.name, b.name));
    if (!frame.parent) continue;
    frame.parent.value += frame.value;
    frame.parent.other += frame.other;
  }
  return frames;
}

/** @param {Frame} frame */
function isFunction(frame) {
  return frame.parent !== null && frame.shade !== "merged";
}

/** What a search finds in a graph. */
class Matches {
  /** @param {Frame[]} frames @param {Matcher} matches @param {keyof Figures} measure */
  constructor(frames, matches, measure) {
    const found = frames.filter((one) => isFunction(one) && one[measure] && matches?.(one.name));
    /** Widest first. */
    this.frames = found.sort((a, b) => b[measure] - a[measure]);
    this.all = new Set(found);
    /** @type {Set<Frame>} The matches, and the frames that lead to them. */
    this.paths = new Set();
    /** A match below another counts once. */
    this.sum = 0;
    for (const frame of found) {
      let isOutermost = true;
      for (let above = frame.parent; above; above = above.parent) {
        isOutermost &&= !this.all.has(above);
        this.paths.add(above);
      }
      this.paths.add(frame);
      if (isOutermost) this.sum += frame[measure];
    }
  }
}

/** "12.00%", or "340 ns/txn". @param {PackedFlame} flame @param {number} figure */
function amountText({ unit }, figure) {
  return unit === "%" ? percentText(figure) : `${figureText(figure)} ${unit}`;
}

/** @param {PackedFlame} flame @param {Figures} figures */
function changeText(flame, { value, other }) {
  if (!value && !other) return "none";
  const percent = 100 * (value / other - 1);
  const change = other ? `${percent < 0 ? "" : "+"}${percentText(percent, 1)}` : "new";
  return `${amountText(flame, other)} → ${amountText(flame, value)} (${change})`;
}

/** @param {PackedFlame} flame @param {Frame} frame */
function frameFigures(flame, frame) {
  if (flame.variant !== undefined)
    return `with callees ${changeText(flame, frame)}; own cost ${changeText(flame, frame.own)}`;
  const samples = frame.other ? `, ${countText(frame.other, "sample")}` : "";
  return `${amountText(flame, frame.value)}${samples}; ${amountText(flame, frame.own.value)} in itself`;
}
