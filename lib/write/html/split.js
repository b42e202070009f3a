// A list of links, beside a pane that shows the chosen one.

class SplitView {
  /** @param {string} tab @param {string} label */
  constructor(tab, label) {
    this.tab = tab;
    /** @type {HTMLElement[]} */
    this.links = [];
    /** @type {string | null} */
    this.shown = null;
    this.list = element("nav", { "aria-label": label, class: "stops" });
    this.pane = element("article", { class: "stops" });
    this.node = element("div", { class: "split" }, this.list, this.pane);
    this.node.addEventListener("keydown", (event) => this.press(event));
  }

  /**
   * Following it keeps the search that found it.
   * @param {Settings} settings
   * @param {string} figure
   * @param {string} name
   */
  listLink(settings, figure, name) {
    const click = (/** @type {MouseEvent} */ event) => {
      if (hasModifier(event)) return;
      event.preventDefault();
      navigate(settings);
    };
    const attributes = { href: linkTo(this.tab, settings), title: name, tabindex: -1, click };
    return element("a", attributes, element("span", {}, figure), name);
  }

  /**
   * Marks a link as the chosen one. False if the pane already shows what `key` stands for.
   * @param {HTMLElement | undefined} link
   * @param {string} key
   */
  choose(link, key) {
    if (key === this.shown) return false;
    this.shown = key;
    for (const other of this.links) {
      other.setAttribute("aria-current", String(other === link));
      other.tabIndex = other === link ? 0 : -1;
    }
    link?.scrollIntoView({ block: "nearest" });
    return true;
  }

  /** @param {KeyboardEvent} event Left and right go between the list and the pane. */
  press(event) {
    const side = { ArrowLeft: this.list, ArrowRight: this.pane }[event.key];
    if (!side || hasModifier(event) || side.contains(document.activeElement)) return;
    const stop = side.querySelector("[tabindex='0']") ?? side.querySelector("a, .stop");
    if (stop instanceof HTMLElement) stop.focus();
    event.preventDefault();
  }
}
