// The threads over time, above every view. Dragging across it selects a stretch.

/** The states that get a lane, and their colours. @type {Record<string, string | undefined>} */
const LANE_STYLES = {
  running: "running",
  "on locks": "locked",
  spinning: "locked",
  "on I/O": "io",
};
const LEAST_PEAK = 0.5; // threads at the top of a lane, so that next to nothing is flat

function hasTimeline() {
  return DATA.edges.length > 0;
}

/** How far along the recording an edge between slices is, from 0 to 1. @param {number} edge */
function edgePlace(edge) {
  const { edges } = DATA;
  return (edges[edge] - edges[0]) / (edges[SLICE_COUNT] - edges[0]);
}

/** How fast an amount grew in each slice, a second. @param {Sums} sums @param {keyof Amount} part */
function rates(sums, part) {
  const lengths = DATA.edges.slice(1).map((edge, at) => edge - DATA.edges[at]);
  // A sample at the very end may stand for more time than is left of its slice.
  const shortest = largest(lengths) / 2;
  return lengths.map((length, first) => {
    const amount = amountIn(sums, { first, end: first + 1 })[part];
    return Math.max(amount, 0) / Math.max(length, shortest);
  });
}

/** The mean number of threads in each slice. @param {Sums} sums */
function meanThreads(sums) {
  return rates(sums, "period").map((nanoseconds) => nanoseconds / 1e9);
}

/** A state with next to none of the threads' time gets no lane. @param {any[]} series */
function stateLanes(series) {
  const states = series.filter(({ state }) => state);
  const least = 0.005 * totalPeriod(states);
  return states
    .filter(({ state, period }) => LANE_STYLES[state] && (state === "running" || period >= least))
    .map(({ state, sums }) => ({ name: state, heights: meanThreads(sums), unit: "threads" }));
}

/** An event such as cache misses does not tell the threads' time, so its samples take the lane. */
function sampleLanes() {
  return rowsIn("totals", WHOLE)
    .slice(0, 1)
    .map(({ event, sums }) => ({
      name: event,
      heights: rates(sums, "samples"),
      unit: "samples/s",
    }));
}

/** Bars in a box of 1 by 1. @param {number[]} heights @param {number} peak */
function barsOutline(heights, peak) {
  const top = Math.max(peak, LEAST_PEAK);
  const steps = heights.map((height, at) => `V${1 - height / top}H${edgePlace(at + 1)}`);
  return `M0 1${steps.join("")}V1z`;
}

/** Round times, with their places. */
function timeTicks() {
  const [start, end] = [DATA.edges[0], DATA.edges[SLICE_COUNT]];
  return roundSteps(end - start, start).flatMap((time) => {
    const left = (time - start) / (end - start);
    return left < 0 || left > 0.97 ? [] : sized(element("span", {}, `${time} s`), { left });
  });
}

/** @param {Stretch} stretch */
function timeSetting(stretch) {
  return { time: stretch.end - stretch.first < SLICE_COUNT ? stretchSeconds(stretch).join() : "" };
}

class Timeline {
  constructor() {
    /** @type {number | null} The slice at which a drag began. */
    this.anchor = null;
    this.series = rowsIn("threads", WHOLE);
    this.lockBars = shape("path", { class: "chosen" });
    this.lockPeak = 0;
    this.selection = element("div", { class: "selection" });
    this.caption = element("div", { class: "caption", "aria-live": "polite" });
    const states = stateLanes(this.series);
    const lanes = (states.length ? states : sampleLanes()).map((lane) => this.lane(lane));
    /** @type {HTMLElement} */
    this.track = element(
      "div",
      {
        class: "track",
        tabindex: 0,
        role: "application",
        "aria-label": "Timeline. Arrows move the stretch, with Shift its end. Escape selects all.",
        pointerdown: (event) => this.startDrag(event),
        pointermove: (event) => this.anchor !== null && this.mark(this.dragged(event)),
        pointerup: (event) => this.endDrag(event),
        pointercancel: () => this.endDrag(),
        keydown: (event) => this.press(event),
      },
      ...lanes.map(({ bars }) => bars),
      element("div", { class: "ticks" }, ...timeTicks()),
      this.selection,
    );
    const labels = element("div", { class: "labels" }, ...lanes.map(({ label }) => label));
    this.node = element("aside", { class: "timeline" }, labels, this.track, this.caption);
  }

  /** @param {{name: string, heights: number[], unit: string}} lane */
  lane({ name, heights, unit }) {
    const peak = largest(heights);
    const style = unit === "threads" ? (LANE_STYLES[name] ?? "") : "running";
    if (style === "locked") this.lockPeak = peak;
    const bars = shape(
      "svg",
      { class: style, viewBox: "0 0 1 1", preserveAspectRatio: "none" },
      shape("path", { d: barsOutline(heights, peak) }),
      style === "locked" && this.lockBars,
    );
    const most = element("span", {}, `up to ${figureText(peak)} ${unit}`);
    return { bars, label: element("div", {}, element("p", { title: name }, name), most) };
  }

  /** @param {string | null} lock One whose part of the waiting is to stand out. */
  show(lock) {
    const sums = this.series.find((one) => this.lockPeak && lock && one.lock === lock)?.sums;
    this.lockBars.setAttribute("d", sums ? barsOutline(meanThreads(sums), this.lockPeak) : "");
    const stretch = selectedStretch();
    this.mark(stretch);
    fill(this.caption, [
      ...(stretch === WHOLE ? ["Drag to select a stretch of time."] : this.explanation(stretch)),
      sums && legend([["chosen", lock ?? ""]]),
      ...records("episodes").map((episode) => this.episodeLink(episode)),
    ]);
  }

  /** @param {Stretch} stretch */
  explanation(stretch) {
    return [
      element("b", {}, `${stretchSeconds(stretch).join(" to ")} s`),
      element("code", {}, timeFlag(stretch)),
      element("a", { href: linkWith({ time: "" }) }, "Select all"),
      element("span", {}, "The heading and Code stay those of the whole recording."),
    ];
  }

  /** @param {{start: number, end: number, cause: string}} episode */
  episodeLink({ start, end, cause }) {
    const first = DATA.edges.filter((edge) => edge <= start + 1e-4).length - 1;
    const stretch = { first, end: DATA.edges.filter((edge) => edge < end - 1e-4).length };
    const text = `Episode at ${Number(start.toFixed(3))} s: ${cause}`;
    return element("a", { href: linkWith(timeSetting(stretch)) }, text);
  }

  /** @param {Stretch} stretch */
  mark(stretch) {
    const left = edgePlace(stretch.first);
    sized(this.selection, { left, width: edgePlace(stretch.end) - left });
    this.selection.hidden = stretch === WHOLE;
  }

  /** @param {PointerEvent} event */
  sliceAt({ clientX }) {
    const { left, width } = this.track.getBoundingClientRect();
    const passed = DATA.edges.filter((_, edge) => edgePlace(edge) <= (clientX - left) / width);
    return Math.max(0, Math.min(passed.length, SLICE_COUNT) - 1);
  }

  /** @param {PointerEvent} event */
  dragged(event) {
    const slices = [this.anchor ?? 0, this.sliceAt(event)];
    return { first: Math.min(...slices), end: Math.max(...slices) + 1 };
  }

  /** @param {PointerEvent} event */
  startDrag(event) {
    if (event.button !== 0) return;
    this.anchor = this.sliceAt(event);
    this.track.setPointerCapture(event.pointerId);
    this.mark(this.dragged(event));
  }

  /** @param {PointerEvent} [event] None if the drag was called off. */
  endDrag(event) {
    if (event && this.anchor !== null) navigate(timeSetting(this.dragged(event)));
    this.anchor = null;
    this.mark(selectedStretch());
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, Escape: 0 }[event.key];
    if (step === undefined || hasModifier(event)) return;
    event.preventDefault();
    const now = selectedStretch();
    if (!step || now === WHOLE) return navigate(timeSetting(step ? { first: 0, end: 1 } : WHOLE));
    const [first, end] = [now.first + (event.shiftKey ? 0 : step), now.end + step];
    if (first >= 0 && first < end && end <= SLICE_COUNT)
      navigate(timeSetting({ first, end }), "replaceState");
  }
}
