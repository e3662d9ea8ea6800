const previewed = document.getElementById("previewed");
if (previewed) document.querySelector("ira-strip").draw(JSON.parse(previewed.textContent));

// Without a clipboard, as on plain HTTP, the button still selects the text.
for (const snippet of document.querySelectorAll(".snippet")) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(snippet);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(snippet.textContent);
    button.textContent = "Copied";
  });
  snippet.after(button);
}
