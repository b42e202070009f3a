// Where the name of a function or a lock leads.

const LOCK_NAMES = new Set(rowsIn("locks", WHOLE).map((row) => row.lock));
const HOLDER_NAMES = [...new Set(rowsIn("holders", WHOLE).map((row) => row.holder))];
const FRAME_NAMES = DATA.flames.map(
  ({ frames }) => new Set(frames.map(([, name]) => DATA.names[name])),
);

/** @param {string} name */
function lockLink(name) {
  return LOCK_NAMES.has(name) ? linkTo("locks", { lock: name }) : "";
}

/** Such as "[unknown]" or "[no caller]". @param {string} name */
function isStandIn(name) {
  return /^\[.*\]$/.test(name);
}

/**
 * To its code if the file has that, or else to its frames in the first graph that has any.
 * @param {string} text "name", or "name+0x1f".
 * @param {string} [image]
 */
function functionLink(text, image) {
  const name = text.replace(/\+0x[\da-f]+$/, "");
  if (!name || isStandIn(name)) return "";
  // A diff's rows do not say which of its graphs they belong to.
  if (DATA.command === "diff" && DATA.flames.length > 1) return "";
  const graph = FRAME_NAMES.findIndex((names) => names.has(name));
  const find = `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
  return placeOf(text, image) || (graph < 0 ? "" : linkTo("flame", { graph: graph || "", find }));
}

/** @param {string} text @param {string} link */
function linked(text, link) {
  return link ? element("a", { href: link }, text) : text;
}

/** "XLogFlush 75%, relation lock 25%", with each name a link. @param {string} text */
function linkedShares(text) {
  return text
    .split(/( \d+%(?:, |$))/)
    .map((part, at) => (at % 2 ? part : linked(part, lockLink(part) || functionLink(part))));
}

/** "87% blocked by XLogFlush: asleep", with the holder a link. @param {string} text */
function linkedRemark(text) {
  const holder = HOLDER_NAMES.find((name) => text.includes(` ${name}: `));
  if (!holder) return [text];
  const at = text.indexOf(` ${holder}: `) + 1;
  return [text.slice(0, at), linked(holder, functionLink(holder)), text.slice(at + holder.length)];
}

/**
 * What a cell of text holds.
 * @param {string} column
 * @param {string} text
 * @param {string} [image]
 * @returns {Child[]}
 */
function linkedCell(column, text, image) {
  if (column === "lock") return [linked(text, lockLink(text))];
  if (["callers", "where"].includes(column)) return linkedShares(text);
  if (["symbol", "stall"].includes(column)) return [linked(text, functionLink(text, image))];
  return ["caller", "holder"].includes(column) ? [linked(text, functionLink(text))] : [text];
}
