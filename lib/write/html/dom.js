// Making elements. Text only ever becomes text nodes, and the page's policy forbids parsing markup.
// The scripts are joined into one, in the order of meson.build, and share its scope.
"use strict";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | false | ((event: any) => void)>} Attributes */

/**
 * An attribute that is a function listens for the event of that name; a false one is left out.
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, String(value));
  }
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
function element(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return furnish(node, attributes, children);
}

/**
 * Replaces the children of a node, however many there are to be.
 * @template {Element} T
 * @param {T} node
 * @param {Child[]} children
 */
function fill(node, children) {
  node.replaceChildren();
  return furnish(node, {}, children);
}

/**
 * Sets custom properties, through which the style sheets learn of sizes.
 * @template {HTMLElement} T
 * @param {T} node
 * @param {Record<string, number>} properties
 */
function sized(node, properties) {
  for (const [name, value] of Object.entries(properties))
    node.style.setProperty(`--${name}`, String(value));
  return node;
}

/**
 * A labelled list whose choice is a setting in the address, or nothing if there is no choice.
 * @param {string} label
 * @param {string} name Of the setting.
 * @param {string[]} choices
 * @param {Settings} others That change with it.
 */
function picker(label, name, choices, others = {}) {
  const change = () => navigate({ [name]: select.selectedIndex || "", ...others });
  const options = choices.map((choice) => element("option", {}, choice));
  const select = element("select", { name, change }, ...options);
  return choices.length > 1 && element("label", {}, label, select);
}

/** Makes the pickers within a node agree with the address. */
function showChoices(/** @type {Element} */ node, /** @type {URLSearchParams} */ settings) {
  for (const select of node.querySelectorAll("select"))
    chosenItem([...select.options], settings.get(select.name)).selected = true;
}

/** @param {string} text */
function note(text) {
  return element("p", { class: "note" }, text);
}

/** @param {[style: string, meaning: string][]} entries */
function legend(entries) {
  const items = entries.map(([style, meaning]) =>
    element("li", {}, element("i", { class: style }), meaning),
  );
  return fill(element("ul", { class: "legend" }), items);
}

/**
 * Moves the focus to the next or previous link or stop within `scope`.
 * @param {Element} scope
 * @param {number} step
 */
function moveFocus(scope, step) {
  const stops = [...scope.querySelectorAll("a, .stop")].filter((stop) => !stop.closest("[hidden]"));
  const next = stops[stops.findIndex((stop) => stop === document.activeElement) + step];
  if (next instanceof HTMLElement) next.focus();
  return Boolean(next);
}

/** @param {KeyboardEvent | MouseEvent} event Keys and clicks with these are the browser's. */
function hasModifier(event) {
  return event.ctrlKey || event.altKey || event.metaKey;
}
