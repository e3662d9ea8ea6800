// htmx leaves the page as it was when a request fails, which would pass for an answer.
for (const type of ["htmx:responseError", "htmx:sendError", "htmx:afterSwap"]) {
  document.addEventListener(type, () => {
    document.getElementById("trouble").hidden = type === "htmx:afterSwap";
  });
}
