// The functions whose code the file holds: a list of them, beside the listing of one.

/**
 * @typedef {object} Routine
 * @property {number} index
 * @property {string} event
 * @property {string} symbol
 * @property {string} image
 * @property {string} address
 * @property {number | null} percent
 * @property {number | null} samples
 * @property {number} omitted Instructions at its end that the file lacks.
 */

/** @type {Routine[]} */
const ROUTINES = records("functions").map((routine, index) => ({ ...routine, index }));
const ROUTINES_BY_NAME = groupBy(ROUTINES, (routine) => routine.symbol);

/**
 * The link to the code of "name" or "name+0x1f", or nothing if the file lacks it.
 * @param {string} text
 * @param {string} [image]
 * @param {string} [event] Preferred, if the function is there for several.
 * @param {string} [address]
 */
function placeOf(text, image, event, address) {
  const [, name = text, offset] = /^(.*)\+(0x[\da-f]+)$/.exec(text) ?? [];
  const named = ROUTINES_BY_NAME.get(name)?.filter((one) => !image || one.image === image) ?? [];
  const routine = named.find((one) => one.event === event) ?? named[0];
  if (!routine) return "";
  if (offset) address = (BigInt(`0x${routine.address}`) + BigInt(offset)).toString(16);
  return linkTo("code", { function: routine.index, at: address });
}

/** @param {Routine} routine */
function routineName({ symbol, address }) {
  return symbol || `Code at ${address}`;
}

/** @param {Routine} routine */
function routineFacts({ image, percent, event, samples }) {
  return [
    percent !== null && `${percentText(percent)} of ${event || "the samples"}`,
    samples !== null && countText(samples, "sample"),
    image,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The file has no times for instructions. */
function wholeRecordingNote() {
  const stretch = selectedStretch();
  if (stretch === WHOLE) return null;
  const text = `These figures are of the whole recording. For the stretch, run hotlock-annotate ${timeFlag(stretch)}.`;
  return element("p", { class: "caution" }, text);
}

class CodeView extends SplitView {
  constructor() {
    super("code", "Functions");
    this.links = ROUTINES.map((routine) =>
      this.listLink(
        { function: routine.index, at: "" },
        percentText(routine.percent),
        routineName(routine),
      ),
    );
  }

  /** @param {Matcher} matches */
  search(matches) {
    const found = ROUTINES.filter((routine) => !matches || matches(routineName(routine)));
    const events = groupBy(found, (routine) => routine.event);
    const items = [...events].flatMap(([event, routines]) => [
      element("h2", {}, event || "Functions"),
      ...routines.map(({ index }) => this.links[index]),
    ]);
    const notes = found.length ? (DATA.packed.functions?.notes ?? []) : ["No function matches."];
    fill(this.list, [...items, ...notes.map(note)]);
  }

  /** @param {URLSearchParams} settings */
  show(settings) {
    const routine = chosenItem(ROUTINES, settings.get("function"));
    const address = settings.get("at") ?? "";
    const isFolded = settings.get("fold") !== "no";
    if (!this.choose(this.links[routine.index], [routine.index, address, isFolded].join())) return;
    const isBrowsing = this.list.contains(document.activeElement);
    const listing = new Listing(routine);
    fill(this.pane, [this.heading(listing, isFolded), stallCards(routine), listing.node]);
    listing.fold(isFolded, address);
    const row = listing.rows.get(address) ?? listing.hottestRow();
    row?.setAttribute("tabindex", "0");
    row?.scrollIntoView({ block: "center" });
    if (!isBrowsing) row?.focus({ preventScroll: true });
  }

  /** @param {Listing} listing @param {boolean} isFolded */
  heading(listing, isFolded) {
    const box = element("input", {
      type: "checkbox",
      checked: isFolded && "",
      change: () => navigate({ fold: box.checked ? "" : "no" }, "replaceState"),
    });
    return element(
      "header",
      {},
      element("h2", {}, routineName(listing.routine)),
      element("span", { class: "faint" }, routineFacts(listing.routine)),
      element("label", {}, box, "Fold cold code"),
      wholeRecordingNote(),
    );
  }
}
