// The admin's pickers offer only the rows of the store that their form has chosen.
django.jQuery.ajaxPrefilter((request) => {
  const store = document.getElementById("id_store")?.value;
  if (store && request.url.includes("/autocomplete/")) request.url += `?within_store=${store}`;
});
