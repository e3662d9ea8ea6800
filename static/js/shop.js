// Small comforts. Every page works without them.

const byId = (id) => document.getElementById(id);

// An update in place keeps each strip's scroll position, and the keyboard's place on the page.
let before = null;
function notePlace() {
  const strips = [...document.querySelectorAll(".strip[id]")];
  before = {
    region: document.activeElement.closest("[tabindex='-1']")?.id,
    scrolls: strips.map((strip) => [strip.id, strip.querySelector(".cards")?.scrollLeft]),
  };
}
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id === "main") notePlace();
});
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (!before || target.id !== "main") return;
  for (const [id, left] of before.scrolls) byId(id)?.querySelector(".cards")?.scrollTo(left, 0);
  if (document.activeElement === document.body) {
    (byId(before.region) ?? byId("main")).focus({ preventScroll: true });
  }
  before = null;
});

function warn(status) {
  const toast = document.createElement("p");
  toast.className = "toast warning";
  toast.textContent =
    status === 429
      ? "That was not saved: too much came from your address. Please wait a minute."
      : "That did not work. Please reload the page and try again.";
  byId("notices").replaceChildren(toast);
}
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail }) => warn(detail.xhr.status));
}

// Forms with `data-in-place` are read when pressed, and sent in that order. htmx's own queue reads
// a form only when its turn comes, and by then an earlier answer may have replaced it.
const unsent = [];
let sending = false;
const post = ({ url, body }) =>
  fetch(url, { method: "POST", body, keepalive: true, headers: { "HX-Request": "true" } });

async function submitInPlace(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  unsent.push({ url: form.action, body, from: location.href });
  if (button?.name === "rate") {
    for (const star of button.parentNode.children) star.ariaPressed = star === button;
  }
  if (sending) return;
  const page = document.querySelector(".page");
  page.ariaBusy = sending = true;
  while (unsent.length) await send(unsent.shift()).catch(() => warn());
  page.ariaBusy = sending = false;
}

async function send(press) {
  const response = await post(press);
  if (response.headers.has("HX-Redirect")) return location.assign(response.headers.get("HX-Redirect"));
  if (!response.ok && response.status !== 400) return warn(response.status);
  const html = await response.text();
  // Cards stay where they are until the last answer, and a newer sort or page is left alone.
  const outdated =
    unsent.length || press.from !== location.href || document.querySelector(".page .htmx-request");
  if (!outdated) notePlace();
  const selectOOB = document.querySelector(".page").getAttribute("hx-select-oob");
  const how = { swapStyle: outdated ? "none" : "outerHTML", swapDelay: 0, settleDelay: 0 };
  // The list that was pressed stays under the finger, even if what is above it changes size.
  const top = () => byId(press.body.get("anchor"))?.getBoundingClientRect().top;
  const wasAt = top();
  htmx.swap("#main", html, how, { select: "#main", selectOOB });
  scrollBy({ top: top() - wasAt || 0, behavior: "instant" });
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-in-place]")) return;
  event.preventDefault();
  submitInPlace(event.target, event.submitter);
});
document.addEventListener("change", ({ target: { form } }) => {
  if (form?.dataset.inPlace === "change" && form.reportValidity()) submitInPlace(form);
});
// Leaving the page sends the rest at once. iOS has no `beforeunload`.
for (const leaving of ["beforeunload", "pagehide"]) {
  addEventListener(leaving, () => unsent.splice(0).forEach(post));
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
