// The mouse and keyboard for pickers. htmx fetches their options; a choice becomes a ticked box.
const SEARCH = ".picker [role=combobox]";
const OPTION = ".picker [role=option][data-key]";

class Picker {
  constructor(element) {
    this.root = element.closest(".picker");
    this.input = this.root.querySelector(SEARCH);
    this.list = this.root.querySelector("[role=listbox]");
    this.options = [...this.list.querySelectorAll(OPTION)];
    this.active = this.list.querySelector("[aria-selected=true]");
    this.chips = [...this.root.querySelectorAll(".chip")];
  }

  show(open) {
    this.list.hidden = !open;
    this.input.setAttribute("aria-expanded", open);
    this.highlight(open && this.input.value.trim() ? this.options[0] : null);
  }

  highlight(option) {
    for (const each of this.options) each.setAttribute("aria-selected", each === option);
    if (!option) return this.input.removeAttribute("aria-activedescendant");
    option.id = `${this.list.id}_${this.options.indexOf(option)}`;
    this.input.setAttribute("aria-activedescendant", option.id);
    option.scrollIntoView({ block: "nearest" });
  }

  move(step) {
    if (this.list.hidden) return htmx.trigger(this.input, "browse");
    const from = this.active ? this.options.indexOf(this.active) : Math.min(0, -step);
    this.highlight(this.options.at((from + step) % this.options.length));
  }

  choose(option) {
    const key = option.dataset.key;
    const many = "many" in this.root.dataset;
    for (const chip of this.chips) if (!many || chip.control.value === key) chip.remove();
    const chip = this.root.querySelector("template").content.firstElementChild.cloneNode(true);
    chip.querySelector("input").value = key;
    chip.querySelector("span").textContent = option.querySelector("span").textContent;
    this.input.before(chip);
    this.input.value = "";
    this.show(false);
    this.input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  press(event) {
    const { key } = event;
    if (key === "ArrowDown" || key === "ArrowUp") this.move(key === "ArrowDown" ? 1 : -1);
    else if (key === "Enter" && this.active) this.choose(this.active);
    else if (key === "Escape" && !this.list.hidden) this.show(false);
    else if (key === "Backspace" && !this.input.value) this.chips.at(-1)?.control.click();
    else return;
    event.preventDefault();
  }
}

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(new Picker(element), event, element);
  });
}

on("keydown", SEARCH, (picker, event) => picker.press(event));
on("input", SEARCH, (picker) => picker.highlight(null)); // Enter must not take a stale option
on("click", SEARCH, (picker) => picker.list.hidden && picker.move(1));
on("focusout", SEARCH, (picker) => picker.show(false));
on("mousedown", ".picker [role=listbox]", (_, event) => event.preventDefault()); // keeps the focus
on("click", OPTION, (picker, _, option) => picker.choose(option));
on("htmx:afterSwap", ".picker [role=listbox]", (picker) => {
  picker.show(document.activeElement === picker.input);
});
on("change", ".picker .chip", (picker, _, chip) => {
  chip.remove();
  picker.input.focus();
});
