// Small comforts. Every page works without them.

const byId = (id) => document.getElementById(id);

// An update in place keeps each strip's scroll position, and the keyboard's place on the page.
let before = null;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "main") return;
  const strips = [...document.querySelectorAll(".strip[id]")];
  before = {
    region: document.activeElement.closest("[tabindex='-1']")?.id,
    scrolls: strips.map((strip) => [strip.id, strip.querySelector(".cards")?.scrollLeft]),
  };
});
document.addEventListener("htmx:afterSettle", () => {
  if (!before) return;
  for (const [id, left] of before.scrolls) byId(id)?.querySelector(".cards")?.scrollTo(left, 0);
  if (document.activeElement === document.body) {
    (byId(before.region) ?? byId("main")).focus({ preventScroll: true });
  }
  before = null;
});

for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, () => {
    const toast = document.createElement("p");
    toast.className = "toast warning";
    toast.textContent = "That did not work. Please reload the page and try again.";
    byId("notices").replaceChildren(toast);
  });
}

// A page that the browser kept in memory would show an old basket.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// A product's own image may have gone. Its generated picture stands in.
function standIn(image) {
  const placeholder = image.dataset?.placeholder;
  if (placeholder && image.getAttribute("src") !== placeholder) image.src = placeholder;
}
document.addEventListener("error", ({ target }) => standIn(target), true);
for (const image of document.images) if (image.complete && !image.naturalWidth) standIn(image);

// The arrow keys walk through the search suggestions, and Escape closes them.
const search = document.querySelector(".search");
search.addEventListener("keydown", (event) => {
  const stops = [search.elements.q, ...search.querySelectorAll("a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
  } else if (event.key === "Escape") {
    stops[0].focus();
    byId("suggestions").replaceChildren();
  }
});
// Safari gives a clicked link no focus, so the list would close before the click lands.
byId("suggestions").addEventListener("mousedown", (event) => event.preventDefault());
if (location.pathname === new URL(search.action).pathname) {
  search.elements.q.value = new URLSearchParams(location.search).get("q") ?? "";
}

// "Behind the scenes" stays open from page to page.
const panel = byId("debug-panel");
if (panel) {
  panel.open = sessionStorage.getItem("debug-panel") === "true";
  panel.addEventListener("toggle", () => sessionStorage.setItem("debug-panel", panel.open));
}
