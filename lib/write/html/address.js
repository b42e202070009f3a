// The page's address holds its state, as "#flame?zoom=12&time=3,5". A control changes the address,
// and the views draw what that says, so Back, a reload and a shared link all give the same page.

/** @typedef {Record<string, string | number | undefined>} Settings An empty one is left out. */

function readAddress() {
  const [tab, ...rest] = location.hash.slice(1).split("?");
  return { tab, settings: new URLSearchParams(rest.join("?")) };
}

/**
 * A link to a tab, in the stretch of time that is selected now unless `settings` has another.
 * @param {string} tab
 * @param {Settings} settings
 */
function linkTo(tab, settings = {}) {
  const time = readAddress().settings.get("time") ?? "";
  const pairs = Object.entries({ time, ...settings })
    .map(([name, value]) => [name, String(value ?? "")])
    .filter(([, value]) => value);
  return `#${tab}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`.replaceAll("%2C", ",");
}

/** The present address with some settings changed. @param {Settings} changes */
function linkWith(changes) {
  const { tab, settings } = readAddress();
  return linkTo(tab, { ...Object.fromEntries(settings), ...changes });
}

/**
 * The page follows at once, so a key that comes right after meets the new view.
 * @param {string} link
 * @param {"pushState" | "replaceState"} how Replace for a step too small for Back, such as a letter.
 */
function follow(link, how = "pushState") {
  if (link === linkWith({})) return;
  history[how](null, "", link);
  dispatchEvent(new Event("hashchange"));
}

/** @param {Settings} changes @param {"pushState" | "replaceState"} [how] */
function navigate(changes, how) {
  follow(linkWith(changes), how);
}

/** @param {MouseEvent} event */
function followClick(event) {
  const link = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!link || event.defaultPrevented || event.shiftKey || hasModifier(event)) return;
  event.preventDefault();
  follow(link);
}

/**
 * The item that a setting has the index of, or else the first.
 * @template T
 * @param {T[]} items
 * @param {string | null} index
 */
function chosenItem(items, index) {
  return items[Number(index)] ?? items[0];
}
