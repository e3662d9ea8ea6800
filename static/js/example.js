// The example site's own code: a consent box, a basket and a checkout.
const [consent, order, count, receipt, add] = ["consent", "order", "count", "receipt", "add"].map(
  (id) => document.getElementById(id),
);
let basket = JSON.parse(sessionStorage.basket ?? "[]");
let visit = "";

function setBasket(ids) {
  basket = [...new Set(ids)];
  if (basket.length) sessionStorage.basket = JSON.stringify(basket);
  else delete sessionStorage.basket;
  count.textContent = basket.length;
  order.disabled = !basket.length;
  ira.push({ basket });
}

consent.checked = "consent" in sessionStorage;
(window.ira ||= []).push({
  consent: consent.checked,
  link: (item) => `?product=${encodeURIComponent(item.product_id)}`,
  addToBasket: (item) => setBasket([...basket, item.product_id]),
  onVisit: (id) => (visit = id),
});
setBasket(basket);

consent.onchange = () => {
  if (consent.checked) sessionStorage.consent = "yes";
  else delete sessionStorage.consent;
  ira.push({ consent: consent.checked });
};
add?.addEventListener("click", () => setBasket([...basket, add.value]));

// The visit goes with the order to the site's server, which reports the purchase.
order.onclick = async () => {
  const ordered = basket;
  const body = new URLSearchParams([["visit", visit], ...ordered.map((id) => ["product", id])]);
  setBasket([]);
  const response = await fetch("order/", { method: "POST", body }).catch(() => null);
  if (!response?.ok) setBasket(ordered);
  receipt.textContent = response?.ok
    ? `Thank you. Your order is ${await response.text()}.`
    : "That did not work. Please try again.";
};
