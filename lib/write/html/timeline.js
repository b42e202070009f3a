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

/** A state with next to none of the threads' time gets no lane. @param {any[]} series */
function statesWithLanes(series) {
  const states = series.filter(({ state }) => state);
  const least = 0.005 * totalPeriod(states);
  return states.filter(
    ({ state, period }) => LANE_STYLES[state] && (state === "running" || period >= least),
  );
}

/** How far along the recording an edge between slices is, from 0 to 1. @param {number} edge */
function edgePlace(edge) {
  const { edges } = DATA;
  return (edges[edge] - edges[0]) / (edges[SLICE_COUNT] - edges[0]);
}

/** The mean number of threads in each slice. @param {Sums} sums */
function meanThreads(sums) {
  const lengths = DATA.edges.slice(1).map((edge, at) => edge - DATA.edges[at]);
  // A sample at the very end may stand for more time than is left of its slice.
  const shortest = largest(lengths) / 2;
  return lengths.map((length, first) => {
    const { period } = amountIn(sums, { first, end: first + 1 });
    return Math.max(period, 0) / 1e9 / Math.max(length, shortest);
  });
}

/** Bars in a box of 1 by 1. @param {number[]} threads @param {number} peak */
function barsOutline(threads, peak) {
  const height = Math.max(peak, LEAST_PEAK);
  const steps = threads.map((count, at) => `V${1 - count / height}H${edgePlace(at + 1)}`);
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
    const lanes = statesWithLanes(this.series).map((series) => this.lane(series));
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

  /** @param {{state: string, sums: Sums}} series */
  lane({ state, sums }) {
    const threads = meanThreads(sums);
    const peak = largest(threads);
    const style = LANE_STYLES[state] ?? "";
    if (style === "locked") this.lockPeak = peak;
    const bars = shape(
      "svg",
      { class: style, viewBox: "0 0 1 1", preserveAspectRatio: "none" },
      shape("path", { d: barsOutline(threads, peak) }),
      style === "locked" && this.lockBars,
    );
    const most = element("span", {}, `up to ${countText(peak, "thread")}`);
    return { bars, label: element("div", {}, state, most) };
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
