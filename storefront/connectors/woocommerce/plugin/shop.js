// Tells ira.js about the shopper, the basket and consent, and adds to WooCommerce's basket.
(() => {
  const shop = document.currentScript.dataset;
  const tell = (facts) => (window.ira ??= []).push(facts);

  // The WP Consent API says yes to everything until a banner has set its type.
  function tellConsent() {
    const managed = window.wp_has_consent && (window.wp_consent_type || window.wp_fallback_consent_type);
    if (managed) tell({ consent: wp_has_consent("statistics") && wp_has_consent("preferences") });
    else if (shop.consent === "given") tell({ consent: true });
  }

  async function tellShopper() {
    const known = document.body.matches(".logged-in") || document.cookie.includes("woocommerce_items_in_cart");
    tell(known ? await (await fetch(shop.shopper, { method: "POST" })).json() : { customer: "", basket: [] });
  }

  function onVisit(visit) {
    document.cookie = `ira_visit=${visit}; path=/; samesite=lax${visit ? "" : "; max-age=0"}`;
  }

  async function addToBasket(item) {
    const nonce = (await fetch(shop.cart, { cache: "no-store" })).headers.get("Nonce");
    const added = await fetch(`${shop.cart}/add-item`, {
      method: "POST",
      headers: { Nonce: nonce, "Content-Type": "application/json" },
      body: JSON.stringify({ id: item.product_id, quantity: 1 }),
    });
    if (!added.ok) {
      location.assign(item.url); // it has options to choose
      return false;
    }
    document.body.dispatchEvent(new CustomEvent("wc-blocks_added_to_cart", { bubbles: true, detail: {} }));
    window.jQuery?.(document.body).trigger("wc_fragment_refresh").trigger("wc_update_cart");
  }

  tell({ onVisit, addToBasket });
  tellConsent();
  tellShopper();
  for (const event of ["DOMContentLoaded", "wp_consent_type_defined", "wp_listen_for_consent_change"]) {
    document.addEventListener(event, tellConsent);
  }
  window.jQuery?.(document.body).on("added_to_cart removed_from_cart updated_wc_div", tellShopper);
})();
