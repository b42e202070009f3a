// A card for each stall that matters in a function, with what hotlock-annotate says of it.

/** @param {Routine} routine */
function stallCards(routine) {
  const stalls = records("cards", (row) => row[0] === routine.index);
  const cards = stalls.map(({ index, percent, kind, subject, address }) => {
    const heading = element(
      "h3",
      {},
      percentText(percent, 1),
      element("mark", {}, kind),
      element("a", { href: linkTo("code", { function: routine.index, at: address }) }, subject),
    );
    const terms = records("facts", (row) => row[0] === index).flatMap(({ label, text }) => [
      element("dt", {}, label),
      element("dd", {}, text),
    ]);
    return element("li", {}, heading, element("dl", {}, ...terms));
  });
  return cards.length > 0 && element("ul", { class: "stalls" }, ...cards);
}
