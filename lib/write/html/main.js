// The frame of the page: its heading, tabs, search, theme and keys.

/** @type {{name: string, label: string, keys: string, make: () => View, exists: boolean}[]} */
const ALL_TABS = [
  {
    name: "tables",
    label: "Tables",
    keys: "↑ ↓ move · Enter opens, or sorts by a heading",
    make: tablesView,
    exists: true,
  },
  {
    name: "flame",
    label: "Flame graph",
    keys: "arrows move · Enter zooms · Esc zooms out · n N step through matches · c opens the code",
    make: () => new FlameView(),
    exists: DATA.flames.length > 0,
  },
  {
    name: "code",
    label: "Code",
    keys: "↑ ↓ move · ← → go between list and code · Enter opens",
    make: () => new CodeView(),
    exists: ROUTINES.length > 0,
  },
  {
    name: "locks",
    label: "Locks",
    keys: "↑ ↓ move · ← → go between list and lock · Enter opens",
    make: () => new LocksView(),
    exists: LOCK_NAMES.size > 0,
  },
];
const TABS = ALL_TABS.filter((tab) => tab.exists);
const TAB_KEYS = TABS.length > 1 ? `1–${TABS.length} change view · ` : "";

function pageHeading() {
  const [first = "", ...rest] = DATA.summary;
  const warnings = element(
    "details",
    {},
    element("summary", {}, countText(DATA.warnings.length, "warning")),
    fill(
      element("ul"),
      DATA.warnings.map((warning) => element("li", {}, warning)),
    ),
  );
  // A diff's warnings can overturn its figures.
  warnings.open = DATA.command === "diff";
  return element(
    "header",
    {},
    element("h1", {}, element("b", {}, "hotlock"), ` ${DATA.command}`),
    element("p", {}, first),
    fill(
      element("ul", { class: "summary" }),
      rest.map((line) => element("li", {}, line)),
    ),
    DATA.warnings.length > 0 && warnings,
  );
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? usual) === "dark" ? "light" : "dark";
}

class Page {
  constructor() {
    /** @type {Map<string, {view: View, panel: HTMLElement, query?: string}>} Made when shown. */
    this.opened = new Map();
    /** @type {Map<string, HTMLElement>} */
    this.lastFocus = new Map();
    /** @type {Map<string, Settings>} So that a tab's link leads to it as it was left. */
    this.lastSettings = new Map();
    this.tab = TABS[0];
    this.stretch = WHOLE;
    this.timeline = hasTimeline() ? new Timeline() : null;
    this.links = TABS.map(({ label }) => element("a", {}, label));
    this.field = element("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search, by text or regular expression",
      spellcheck: "false",
      input: () => this.search(this.field.value),
    });
    this.main = element("main");
    this.keys = element("span");
    const theme = element("button", { click: toggleTheme, title: "Light or dark" }, "Theme");
    document.body.append(
      pageHeading(),
      this.timeline?.node ?? "",
      element("nav", { "aria-label": "Views" }, ...this.links, this.field, theme),
      this.main,
      element("footer", {}, this.keys, `hotlock ${DATA.version}`),
    );
  }

  /** Shows what the address says. */
  route() {
    const { tab: name, settings } = readAddress();
    const home =
      (DATA.command === "annotate" && TABS.find((tab) => tab.name === "code")) || TABS[0];
    const tab = TABS.find((one) => one.name === name) ?? home;
    const wasInTimeline = document.activeElement === this.timeline?.track;
    this.followStretch();
    const isArrival = tab !== this.tab || !this.opened.has(tab.name);
    const opened = this.opened.get(tab.name) ?? this.open(tab);
    const { view, panel } = opened;
    this.showTab(tab, panel, settings);
    const query = settings.get("find") ?? "";
    if (this.field.value !== query) this.field.value = query;
    if (query !== opened.query) view.search(matcherOf((opened.query = query)));
    view.show(settings);
    this.timeline?.show(view instanceof LocksView ? view.shown : null);
    if (wasInTimeline && tab === this.tab) this.timeline?.track.focus();
    else if (isArrival) this.focusPanel(tab.name, panel);
    this.tab = tab;
  }

  /** A view is of one stretch of time, so another stretch gets new ones. */
  followStretch() {
    const stretch = selectedStretch();
    if (stretch.first === this.stretch.first && stretch.end === this.stretch.end) return;
    this.stretch = stretch;
    this.opened.clear();
    this.main.replaceChildren();
  }

  /** @param {(typeof TABS)[0]} tab @param {HTMLElement} panel @param {URLSearchParams} settings */
  showTab(tab, panel, settings) {
    this.lastSettings.set(tab.name, Object.fromEntries(settings));
    for (const other of this.opened.values()) other.panel.inert = other.panel !== panel;
    const time = settings.get("time") ?? "";
    TABS.forEach(({ name }, at) => {
      this.links[at].href = linkTo(name, { ...this.lastSettings.get(name), time });
      this.links[at].setAttribute("aria-current", String(name === tab.name));
    });
    this.keys.textContent = `/ searches · ${TAB_KEYS}t theme · ${tab.keys}`;
  }

  /** @param {string} name @param {HTMLElement} panel */
  focusPanel(name, panel) {
    const stops = [this.lastFocus.get(name), panel.querySelector(".graph"), panel];
    const stop = stops.find((node) => node?.isConnected);
    if (stop instanceof HTMLElement) stop.focus({ preventScroll: true });
  }

  /** @param {(typeof TABS)[0]} tab */
  open({ name, make }) {
    const view = make();
    const focusin = (/** @type {any} */ event) => this.lastFocus.set(name, event.target);
    const panel = element("div", { class: "panel stops", tabindex: -1, focusin }, view.node);
    const opened = { view, panel, query: /** @type {string | undefined} */ (undefined) };
    this.main.append(panel);
    this.opened.set(name, opened);
    return opened;
  }

  /** Back leaves a search, and does not take it back letter by letter. @param {string} find */
  search(find) {
    navigate({ find }, readAddress().settings.has("find") ? "replaceState" : "pushState");
  }

  /** @param {KeyboardEvent} event */
  pressInField(event) {
    if (!["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") this.search("");
    const { view, panel } = this.opened.get(this.tab.name) ?? {};
    if (event.key === "Enter" && view?.step) return view.step(event.shiftKey ? -1 : 1);
    const first =
      panel?.querySelector(".graph") ?? panel?.querySelector("section:not([hidden]) a, nav a");
    (first instanceof HTMLElement ? first : panel)?.focus({ preventScroll: Boolean(view?.step) });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, target } = event;
    if (event.defaultPrevented || hasModifier(event) || target instanceof HTMLSelectElement) return;
    if (target === this.field) return this.pressInField(event);
    const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[key];
    const scope = target instanceof Element && target.closest(".stops");
    const tab = TABS[Number(key) - 1];
    if (key === "/") this.field.focus();
    else if (key === "t") toggleTheme();
    else if (tab) this.links[TABS.indexOf(tab)].click();
    else if (!step || !scope || !moveFocus(scope, step)) return;
    event.preventDefault();
  }
}

function start() {
  document.title = `hotlock ${DATA.command}: ${DATA.summary[0] ?? ""}`;
  const page = new Page();
  addEventListener("hashchange", () => page.route());
  addEventListener("click", followClick);
  addEventListener("keydown", (event) => page.press(event));
  page.route();
}

start();
