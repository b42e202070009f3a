// The flame graph, with its root at the top. It draws the frames that are wide enough to see, and
// the widest of those that a search finds however narrow they are.

const NARROWEST_FRAME = 0.001;
const MOST_NARROW_MATCHES = 500;

/** @param {PackedFlame} flame */
function flameTitle({ event, point, variant }) {
  return [variant, point, event].filter(Boolean).join(" · ") || "samples";
}

class FlameView {
  constructor() {
    /** @type {Matcher} */
    this.matcher = null;
    /** @type {keyof Figures} */
    this.measure = "value";
    this.coloursOwn = false;
    /** @type {Map<Frame, HTMLElement>} */
    this.boxes = new Map();
    this.flame = DATA.flames[0];
    this.frames = unpackFrames(this.flame);
    this.matches = new Matches([], null, this.measure);
    this.zoomed = this.current = this.frames[0];
    this.isDiff = DATA.command === "diff";
    const columns = DATA.tables.flatMap((table) => table.columns);
    this.baseline = columns.find(({ name }) => name === "figure_0")?.heading ?? "baseline";
    this.found = element("output");
    this.stepper = element(
      "span",
      { class: "stepper" },
      element("button", { click: () => this.step(-1) }, "Previous"),
      element("button", { click: () => this.step(1) }, "Next match"),
      this.found,
    );
    this.status = element("p", { class: "status", "aria-live": "polite" });
    this.tip = element("p", { class: "tip", hidden: "" });
    this.notes = element("div");
    this.graph = element("div", {
      class: "graph",
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph. Arrows move, Enter zooms, Escape zooms out, C opens the code.",
      keydown: (event) => this.press(event),
      mouseleave: () => (this.tip.hidden = true),
    });
    const bar = element("div", { class: "bar" }, this.controls(), this.status);
    this.node = element("div", { class: "flame" }, bar, this.notes, this.graph, this.tip);
  }

  controls() {
    const key = this.isDiff ? ["less", "more"] : SHADES.slice(0, 3);
    const against = this.isDiff ? ` than ${this.baseline}` : "";
    return element(
      "div",
      { class: "controls" },
      picker("Graph", "graph", DATA.flames.map(flameTitle), { zoom: "" }),
      this.isDiff && picker("Widths", "widths", ["the variant's", "the baseline's"], { zoom: "" }),
      this.isDiff && picker("Colour", "colour", ["with callees", "own cost"]),
      element("button", { click: () => this.zoom(this.frames[0]) }, "Zoom out"),
      this.stepper,
      legend(key.map((shade) => [shade, shade + against])),
    );
  }

  /** @param {Matcher} matcher */
  search(matcher) {
    this.matcher = matcher;
  }

  /** @param {URLSearchParams} settings */
  show(settings) {
    const flame = chosenItem(DATA.flames, settings.get("graph"));
    if (flame !== this.flame) this.frames = unpackFrames((this.flame = flame));
    this.measure = this.isDiff && settings.get("widths") === "1" ? "other" : "value";
    this.coloursOwn = settings.get("colour") === "1";
    this.matches = new Matches(this.frames, this.matcher, this.measure);
    showChoices(this.node, settings);
    const zoomed = chosenItem(this.frames, settings.get("zoom"));
    if (zoomed !== this.zoomed) this.zoomed = this.current = zoomed;
    this.draw();
    const match = this.matches.frames.find((frame) => this.isInZoom(frame));
    this.boxes.get(match ?? this.current)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Frame | null} frame */
  isInZoom(frame) {
    while (frame && frame !== this.zoomed) frame = frame.parent;
    return Boolean(frame);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    navigate({ zoom: frame.index || "" });
    this.select(frame);
  }

  /** Zooms to the next narrower match or, going back, the next wider. @param {number} direction */
  step(direction) {
    const { frames } = this.matches;
    const at = frames.indexOf(this.zoomed);
    const next = frames.at(at < 0 ? 0 : (at + direction) % frames.length);
    if (next) this.zoom(next);
  }

  foundText() {
    const { frames, sum } = this.matches;
    const at = frames.indexOf(this.zoomed);
    const amount = `${this.flame.pruned ? "at least " : ""}${amountText(this.flame, sum)}`;
    return `${at < 0 ? "" : `${at + 1} of `}${countText(frames.length, "frame")}, ${amount} in all`;
  }

  draw() {
    this.boxes.clear();
    this.tip.hidden = true;
    for (let above = this.zoomed.parent; above; above = above.parent) this.addBox(above, 0, 1);
    this.addZoomedBoxes();
    sized(this.graph, { rows: largest([...this.boxes.keys()].map(({ depth }) => depth)) + 1 });
    fill(this.graph, [...this.boxes.values()]);
    this.graph.classList.toggle("searching", Boolean(this.matcher));
    this.stepper.hidden = !this.matcher;
    this.found.textContent = this.foundText();
    fill(this.notes, this.explanations().map(note));
    this.select(this.current);
  }

  addZoomedBoxes() {
    const whole = this.zoomed[this.measure];
    const inside = this.matches.frames.filter((frame) => this.isInZoom(frame));
    const marked = new Set([this.zoomed, ...inside.slice(0, MOST_NARROW_MATCHES)]);
    const waiting = [{ frame: this.zoomed, left: 0, width: 1 }];
    for (const { frame, left, width } of waiting) {
      if (width >= NARROWEST_FRAME || marked.has(frame)) this.addBox(frame, left, width);
      let edge = left;
      for (const child of whole ? frame.children : []) {
        const share = child[this.measure] / whole;
        if (share >= NARROWEST_FRAME || this.matches.paths.has(child))
          waiting.push({ frame: child, left: edge, width: share });
        edge += share;
      }
    }
  }

  explanations() {
    const { pruned, bar, variant } = this.flame;
    return [
      this.isDiff
        ? `From ${this.baseline} to ${variant}; no verdict. The tables have a function's own cost, ` +
          "over all its callers. A frame includes its callees, and so may change the other way."
        : "Samples are where they fell. The stronger the colour, the more of a frame is its own.",
      pruned
        ? `To keep this file small, ${countText(pruned, "frame")} of at most ${figureText(bar)}% ` +
          "of the whole recording each are merged into (small frames)."
        : "",
    ].filter(Boolean);
  }

  /** @param {Frame} frame @param {number} left @param {number} width */
  addBox(frame, left, width) {
    const { style, heat } = this.colour(frame);
    const box = element(
      "div",
      {
        class: style,
        click: () => this.zoom(frame),
        mousemove: (event) => this.showTip(frame, event),
      },
      width > 0.015 && frame.name,
    );
    box.classList.toggle("match", this.matches.all.has(frame));
    box.classList.toggle("above", frame.depth < this.zoomed.depth);
    this.boxes.set(frame, sized(box, { left, width, row: frame.depth, heat }));
  }

  /** Heat, from 0 to 1, is how much of a frame is its own, or in a diff how much is change. */
  colour(/** @type {Frame} */ frame) {
    if (!this.isDiff) return { style: frame.shade, heat: frame.own.value / frame.value || 0 };
    const { value, other } = this.coloursOwn ? frame.own : frame;
    const heat = Math.min((2 * Math.abs(value - other)) / Math.max(value, other) || 0, 1);
    return { style: value > other ? "more" : "less", heat };
  }

  /** @param {Frame} frame */
  description(frame) {
    return [element("b", {}, frame.name), element("span", {}, frameFigures(this.flame, frame))];
  }

  /** @param {Frame} frame @param {MouseEvent} event */
  showTip(frame, { clientX, clientY }) {
    fill(this.tip, this.description(frame)).hidden = false;
    sized(this.tip, { x: clientX / innerWidth, y: clientY });
  }

  /** The status line is about this frame wherever the pointer goes, so its link can be reached. */
  select(/** @type {Frame} */ frame) {
    this.graph.querySelector(".current")?.classList.remove("current");
    this.boxes.get(frame)?.classList.add("current");
    this.current = frame;
    const place = isFunction(frame) && placeOf(frame.name, undefined, this.flame.event);
    fill(this.status, [
      ...this.description(frame),
      place && element("a", { href: place }, "Show the code"),
    ]);
  }

  /** @param {Frame | null | undefined} frame One that is too narrow to be drawn is zoomed to. */
  moveTo(frame) {
    if (!frame) return;
    if (!this.boxes.has(frame)) this.zoom(frame);
    this.select(frame);
    this.boxes.get(frame)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { current, measure } = this;
    const row = [...this.boxes.keys()].filter((frame) => frame.depth === current.depth);
    const below = current.children.filter((child) => child[measure] > 0);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => this.moveTo(current.parent),
      ArrowDown: () => this.moveTo(below.sort((a, b) => b[measure] - a[measure])[0]),
      ArrowLeft: () => this.moveTo(row[row.indexOf(current) - 1]),
      ArrowRight: () => this.moveTo(row[row.indexOf(current) + 1]),
      Enter: () => this.zoom(current),
      Escape: () => this.zoom(this.frames[0]),
      n: () => this.step(1),
      N: () => this.step(-1),
      c: () => this.status.querySelector("a")?.click(),
    };
    if (!actions[event.key] || hasModifier(event)) return;
    event.preventDefault();
    actions[event.key]?.();
  }
}
