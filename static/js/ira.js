// IRA Storefront's <ira-strip>. See docs/strip.md.
(() => {
  "use strict";
  if (customElements.get("ira-strip")) return;

  const tag = document.currentScript;
  const { store, key } = tag.dataset;
  const api = new URL(`stores/${store}/`, tag.src);
  const SLOT = `ira:${store}`;
  const DAY = 864e5;
  const PATIENCE = 4000;
  const MAX_STRIPS = 12;
  const MAX_REPORTED = 50;

  const site = {}; // what the page has pushed
  const strips = new Set();
  let visit; // only with consent: {id, at, who, viewed, basket}
  let told, timer, turn = 0;

  const warn = (problem) => console.warn("ira:", problem);
  const attempt = (action) => {
    try { return action(); } catch (error) { warn(error); }
  };
  const make = (name, attributes, ...children) => {
    const element = document.createElement(name);
    for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
    element.append(...children);
    return element;
  };

  // The server

  const signedIn = () => visit && site.customer && site.signature !== site.refused;

  async function post(path, body, options) {
    const who = signedIn() ? { customer: `${site.customer}`, signature: site.signature } : {};
    const response = await fetch(new URL(path, api), {
      method: "POST",
      credentials: "omit",
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
      body: JSON.stringify({ ...body, ...who, visit: visit?.id }),
      ...options,
    });
    if (response.status === 204) return;
    const answer = await response.json();
    if (response.ok) return answer;
    warn(answer.detail);
    const fault = answer.errors[0];
    if (fault?.field !== "signature") throw fault;
    site.refused = who.signature; // go on as a guest
    return post(path, body, options);
  }

  const report = (body) => post("browsing", body, { keepalive: true }).catch(() => {});

  // The visit

  function openVisit() {
    const kept = attempt(() => JSON.parse(localStorage.getItem(SLOT))) ?? visit;
    const lasts = kept?.basket?.length ? 7 * DAY : DAY; // an order must find its clicks
    const who = site.customer ? site.signature?.slice(0, 8) : "";
    const left = kept?.who && "customer" in site && kept.who !== who;
    if (kept?.id && Date.now() - kept.at < lasts && !left) return kept;
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    return { id: `web-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, 0)).join("")}` };
  }

  function follow(product) {
    visit = site.consent === true ? openVisit() : undefined;
    if (visit) {
      const who = site.customer ? site.signature?.slice(0, 8) : visit.who;
      const viewed = product && product !== visit.viewed ? [product] : [];
      const basket = site.basket ?? visit.basket ?? [];
      const added = basket.filter((id) => !visit.basket?.includes(id)).slice(-MAX_REPORTED);
      if (viewed.length || added.length || who !== visit.who) report({ viewed, added });
      Object.assign(visit, { at: Date.now(), who, viewed: product, basket });
      attempt(() => localStorage.setItem(SLOT, JSON.stringify(visit)));
    }
    const id = visit?.id ?? (site.consent === false ? "" : undefined);
    if (site.onVisit && id !== undefined && id !== told) attempt(() => site.onVisit((told = id)));
  }

  function push(...changes) {
    for (const change of changes) {
      Object.assign(site, change);
      if (change.basket) site.basket = change.basket.map(String);
      if (change.onVisit) told = undefined;
      if (change.consent === false) {
        visit = undefined;
        attempt(() => localStorage.removeItem(SLOT));
      }
    }
    schedule();
  }

  // The page

  function schedule() {
    clearTimeout(timer);
    if (key && document.readyState !== "loading") timer = setTimeout(refresh);
  }

  async function refresh() {
    const all = [...strips].sort((a, b) => (a.compareDocumentPosition(b) & 4 ? -1 : 1));
    const product = all.map((strip) => strip.getAttribute("product")).find(Boolean) ?? "";
    follow(product);
    const page = [location.pathname, product, visit?.id, signedIn() && site.customer];
    const due = all.filter((strip) => strip.isDue(page)).slice(0, MAX_STRIPS);
    if (!due.length) return;
    const mine = ++turn;
    const shown = all.flatMap((strip) => (due.includes(strip) ? [] : strip.products));
    const body = { strips: due.map((strip) => strip.question), product, basket: site.basket, shown };
    for (const strip of due) strip.expect(page, mine);
    const answer = await post("strips", body, { signal: AbortSignal.timeout(PATIENCE) }).catch(
      (fault) => ({ fault }),
    );
    const atFault = due[answer.fault?.index];
    due.forEach((strip, at) => {
      if (strip.turn !== mine) return; // a later request has overtaken this one
      if (atFault && strip !== atFault) strip.asked = null; // one bad strip spoils no other
      else strip.draw(answer.strips?.[at]);
    });
    if (atFault) schedule();
  }

  // The strip

  const style = new CSSStyleSheet();
  style.replaceSync(`
    :host { display: block; min-width: 0; }
    :host(:not([placement])), :host([empty]), :host([hidden]) { display: none !important; }
    * { box-sizing: border-box; }
    section { display: flex; flex-direction: column; min-height: var(--ira-height, 24em); contain: inline-size; }
    h2 { margin: 0; font: inherit; font-size: 1.25em; font-weight: 650; line-height: 1.6; }
    h2, .shared { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
    .cards { display: flex; flex: 1; gap: var(--ira-gap, 1em); margin: 0 -4px; padding: .5em 4px 1em; overflow-x: auto; scroll-snap-type: x proximity; scroll-padding: 4px; scrollbar-width: thin; }
    .card, ::slotted(*) { flex: 1 0 min(42%, var(--ira-card-width, 10em)); min-width: 0; max-width: calc(1.5 * var(--ira-card-width, 10em)); scroll-snap-align: start; }
    .card, a { display: flex; flex-direction: column; gap: .25em; line-height: 1.3; }
    a { flex: 1; color: inherit; text-decoration: none; }
    a[href]:hover .name { text-decoration: underline; }
    .frame { position: relative; flex: 1; min-height: 5em; margin-bottom: .25em; overflow: hidden; border-radius: var(--ira-radius, .5em); background: color-mix(in srgb, currentColor 7%, transparent); }
    img { position: absolute; width: 100%; height: 100%; object-fit: contain; }
    .name, .reason { display: -webkit-box; height: 2.6em; overflow: hidden; overflow-wrap: anywhere; -webkit-box-orient: vertical; -webkit-line-clamp: 2; }
    .name { font-size: .95em; }
    .price { height: 1.3em; color: var(--ira-accent, inherit); font-weight: 650; }
    .reason, .shared { font-size: .8em; opacity: .8; }
    button { min-height: 2.5em; border: 1px solid; border-radius: var(--ira-radius, .5em); background: none; color: var(--ira-accent, inherit); font: inherit; font-size: .9em; cursor: pointer; }
    button[aria-disabled] { opacity: .7; cursor: default; }
  `);

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRatio, intersectionRect } of entries) {
        const inView = intersectionRatio >= 0.5 || intersectionRect.height > innerHeight / 2;
        if (inView && !document.hidden) target.report();
      }
    },
    { threshold: [0.1, 0.25, 0.5] },
  );

  function price({ price, currency }) {
    if (price === null) return "";
    const format = (language) => price.toLocaleString(language, { style: "currency", currency });
    return attempt(() => format(document.documentElement.lang || undefined)) ?? format();
  }

  function standardCard(withReason) {
    const field = (name) => make("span", { class: name, part: name, "data-ira": name });
    const image = make("img", { part: "image", "data-ira": "image", alt: "", loading: "lazy" });
    const frame = make("span", { class: "frame", part: "frame" }, image);
    const link = make("a", { part: "link", "data-ira": "link" }, frame, field("name"), field("price"));
    const card = make("div", { class: "card", part: "card" }, link);
    if (withReason) card.append(field("reason"));
    card.append(make("button", { part: "add", "data-ira": "add", type: "button" }, site.addLabel ?? "Add to basket"));
    return card;
  }

  class Strip extends HTMLElement {
    static observedAttributes = ["placement", "product", "category", "filter", "top"];
    products = [];
    #cards = [];
    #token;
    #seen;

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [style];
      this.shadowRoot.append(make("section", {})); // holds the space until the answer comes
    }

    connectedCallback() {
      strips.add(this);
      this.watch();
      schedule();
    }

    disconnectedCallback() {
      strips.delete(this);
      watcher.unobserve(this);
      schedule();
    }

    attributeChangedCallback() {
      schedule();
    }

    get question() {
      const [placement, product, category, filter, top] = Strip.observedAttributes.map(
        (name) => this.getAttribute(name) || undefined,
      );
      return { placement, product, category, filter: filter?.split(";"), top };
    }

    // A new basket renews a strip, unless the shopper is filling the basket from this one.
    isDue(page) {
      const same = this.asked === JSON.stringify([page, this.question]);
      return this.question.placement && !(same && (this.inUse || this.basket === `${site.basket}`));
    }

    expect(page, turn) {
      const asked = JSON.stringify([page, this.question]);
      Object.assign(this, { asked, turn, basket: `${site.basket}`, inUse: false });
      this.#token = null;
    }

    draw({ title = "", token, items = [] } = {}) {
      const template = this.querySelector(":scope > template")?.content.firstElementChild;
      const shared = items.length > 1 && items.every((item) => item.reason === items[0].reason);
      for (const card of this.#cards) card.remove();
      this.#cards = items.map((item) =>
        this.#fill(template ? document.importNode(template, true) : standardCard(!shared), item),
      );
      const list = make("div", { class: "cards", part: "cards", role: "list" }, make("slot", {}));
      (template ? this : list).append(...this.#cards);
      const heading = make("h2", { id: "title", part: "title" }, this.getAttribute("heading") ?? title);
      const why = shared && !template ? [make("div", { class: "shared", part: "reason" }, items[0].reason)] : [];
      const section = make("section", { part: "strip", "aria-labelledby": "title" }, heading, ...why, list);
      this.shadowRoot.replaceChildren(section);
      this.toggleAttribute("empty", !items.length);
      this.products = items.map((item) => item.product_id);
      this.#token = items.length && token;
      this.#seen = false;
      this.watch();
    }

    watch() {
      watcher.unobserve(this);
      watcher.observe(this);
    }

    report(...clicked) {
      if (!this.#token || (this.#seen && !clicked.length)) return;
      this.#seen = true;
      return report({ seen: [{ token: this.#token, clicked }] });
    }

    // Products' words only ever become text.
    #fill(card, item) {
      const all = (name) => [card, ...card.querySelectorAll("*")].filter((each) => each.dataset.ira === name);
      const texts = { name: item.name, price: price(item), reason: item.reason };
      for (const name in texts) for (const each of all(name)) each.textContent = texts[name];
      for (const image of all("image")) {
        image.onerror = () => (image.style.visibility = "hidden");
        if (item.image_url) image.src = item.image_url;
        else image.onerror();
      }
      const url = attempt(() => site.link?.(item)) ?? item.url;
      for (const link of all("link")) {
        if (url) link.href = url;
        link.onclick = link.onauxclick = (event) => void (event.button < 2 && this.report(item.product_id));
      }
      for (const button of all("add")) {
        if (!site.addToBasket) button.remove();
        button.ariaLabel = `${button.textContent.trim()}: ${item.name}`;
        button.onclick = () => button.ariaDisabled || this.#add(item, button);
      }
      card.role = "listitem";
      return card;
    }

    async #add(item, button) {
      this.inUse = button.ariaDisabled = true;
      const click = this.report(item.product_id);
      try {
        if ((await site.addToBasket(item)) === false) return void (button.ariaDisabled = null);
        button.textContent = site.addedLabel ?? "Added";
        button.ariaLabel = `${button.textContent}: ${item.name}`;
        await click; // an add is credited only to an earlier click
        push({ basket: [...new Set(site.basket ?? visit?.basket).add(item.product_id)] });
      } catch (error) {
        button.ariaDisabled = null;
        warn(error);
      }
    }
  }

  const queued = Array.isArray(window.ira) ? window.ira : [];
  window.ira = { push };
  push(...queued);
  customElements.define("ira-strip", Strip);
  document.addEventListener("readystatechange", schedule);
  document.addEventListener("visibilitychange", () => strips.forEach((strip) => strip.watch()));
  addEventListener("popstate", schedule);
  window.navigation?.addEventListener("currententrychange", schedule);
  // Consent that is withdrawn in one tab is withdrawn in all.
  addEventListener("storage", (event) => {
    if (event.key === SLOT && event.newValue === null) push({ consent: false });
  });
})();
