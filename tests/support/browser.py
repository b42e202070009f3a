"""A page in a headless browser, used with mouse and keyboard."""

import json

PATIENCE = 120


class Browser:
    """`complaints` gathers the page's exceptions and log, and `requests` what it asked for.

    A subclass speaks one browser's protocol, in `load`, `evaluate`, `mouse`, `key`, `screenshot`
    and `close`.
    """

    def __init__(self):
        self.complaints, self.requests = [], []

    def open(self, path, fragment="", width=1280, height=800):
        self.load("about:blank", width, height)
        self.complaints, self.requests = [], []
        self.load(path.as_uri() + fragment, width, height)
        self.settle()

    def settle(self):
        """Wait until the page has drawn what its address says."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def address(self):
        return self.evaluate("location.hash")

    def back(self):
        self.evaluate("new Promise(done => {addEventListener('hashchange', () => done(), "
                      "{once: true}); history.back()})")
        self.settle()

    def each(self, selector, expression="node.textContent"):
        """An expression's value for each visible node that the selector finds."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".filter(node => node.checkVisibility({visibilityProperty: true}))"
                             f".map(node => {expression})")

    def box(self, selector, text=""):
        """The place of the first visible node whose text ends as given, once it is in sight."""
        return self.evaluate(f"""{{
            const node = [...document.querySelectorAll({json.dumps(selector)})].find(node =>
                node.checkVisibility({{visibilityProperty: true}}) &&
                node.textContent.endsWith({json.dumps(text)}));
            const {{x, y, width, height}} = node.getBoundingClientRect();
            if (!node.contains(document.elementFromPoint(x + width / 2, y + height / 2)))
                node.scrollIntoView({{block: "center"}});
            node.getBoundingClientRect().toJSON()}}""")

    def point(self, selector, text, *presses):
        box = self.box(selector, text)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.mouse([(action, x, y) for action in ("move", *presses)])
        self.settle()

    def click(self, selector, text):
        self.point(selector, text, "down", "up")

    def drag(self, selector, start, end):
        """Across a node, from one fraction of its width to another."""
        box = self.box(selector)
        left, right = (box["x"] + part * box["width"] for part in (start, end))
        y = box["y"] + box["height"] / 2
        self.mouse([("move", left, y), ("down", left, y), ("move", right, y), ("up", right, y)])
        self.settle()

    def search(self, text):
        for key in "/" + text:
            self.key(key, False)
        self.settle()

    def press(self, *keys):
        """A key is a character, or a name such as "Enter" or "Shift+ArrowLeft"."""
        for key in keys:
            self.key(key.removeprefix("Shift+"), key.startswith("Shift+"))
            self.settle()
