// Adds completions to a search box, as an ARIA combobox. Without it, the form works all the same.
//   <script src="https://search.uni.example/static/complete.js" defer></script>
// It takes every input named "q", or those that the tag's data-input selector names.
(() => {
  const script = document.currentScript;
  const PAUSE_MS = 60;

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  class Combobox {
    constructor(input, id) {
      this.input = input;
      // A popover is drawn above the whole page, so no host's layout can clip it.
      this.list = element("ul", { id, className: "goalsuggest-completions", popover: "manual" });
      Object.assign(this.list, { role: "listbox", ariaLabel: "Completions" });
      Object.assign(input, { role: "combobox", ariaAutoComplete: "list", autocomplete: "off" });
      input.setAttribute("aria-controls", id);
      input.form.append(this.list);
      this.via = element("input", { type: "hidden", name: "via", value: "completion" });
      this.close();

      input.addEventListener("input", () => this.typed());
      input.addEventListener("keydown", (event) => this.pressed(event));
      input.addEventListener("blur", () => this.close());
      input.form.addEventListener("submit", () => this.close());
      addEventListener("resize", () => this.place());
      this.list.addEventListener("mousedown", (event) => event.preventDefault()); // keep the focus
    }

    typed() {
      this.via.remove();
      this.select(null);
      this.cancel();
      if (this.input.value.trim()) this.timer = setTimeout(() => this.ask(), PAUSE_MS);
      else this.close();
    }

    async ask() {
      const url = new URL("../api/complete", script.src);
      url.searchParams.set("q", this.input.value);
      for (const site of new FormData(this.input.form).getAll("site")) url.searchParams.append("site", site);
      this.request = new AbortController();
      try {
        const response = await fetch(url, { signal: this.request.signal });
        this.show((await response.json()).completions ?? []);
      } catch (error) {
        if (error.name !== "AbortError") this.close();
      }
    }

    cancel() {
      clearTimeout(this.timer);
      this.request?.abort();
    }

    show(completions) {
      if (!completions.length) return this.close();
      this.list.replaceChildren(...completions.map((text, rank) => this.option(text, rank)));
      this.select(null); // Enter searches for what was typed, unless an option is chosen
      this.place();
      this.list.togglePopover(true);
      this.input.ariaExpanded = "true";
    }

    option(text, rank) {
      const typed = this.input.value.trimStart().toLowerCase();
      const known = text.toLowerCase().startsWith(typed) ? typed.length : 0;
      const option = element("li", { id: `${this.list.id}-${rank}`, role: "option" });
      option.append(text.slice(0, known), element("b", { textContent: text.slice(known) }));
      option.addEventListener("click", () => {
        this.take(option);
        this.input.form.requestSubmit();
      });
      return option;
    }

    place() {
      const { left, bottom, width } = this.input.getBoundingClientRect();
      const [x, y] = [left + scrollX, bottom + scrollY + 6];
      Object.assign(this.list.style, { left: `${x}px`, top: `${y}px`, width: `${width}px` });
    }

    close() {
      this.cancel();
      this.select(null);
      this.list.togglePopover(false);
      this.input.ariaExpanded = "false";
    }

    select(option) {
      this.selected = option;
      for (const other of this.list.children) other.ariaSelected = String(other === option);
      if (option) this.input.setAttribute("aria-activedescendant", option.id);
      else this.input.removeAttribute("aria-activedescendant");
    }

    take(option) {
      this.input.value = option.textContent;
      this.input.form.append(this.via);
    }

    pressed(event) {
      if (event.isComposing) return; // these keys belong to the input method
      const open = this.input.ariaExpanded === "true";
      if (event.key === "Enter" && this.selected) return this.take(this.selected);
      if (event.key === "ArrowDown" && !open) this.typed();
      else if (event.key === "ArrowDown") this.move("nextElementSibling", "firstElementChild");
      else if (event.key === "ArrowUp" && open) this.move("previousElementSibling", "lastElementChild");
      else if (event.key === "Escape" && open) this.close();
      else return;
      event.preventDefault();
    }

    move(sibling, end) {
      this.cancel(); // a late answer must not replace the option being chosen
      this.select(this.selected ? this.selected[sibling] : this.list[end]);
    }
  }

  function start() {
    if (!("popover" in HTMLElement.prototype)) return;
    document.head.append(element("link", { rel: "stylesheet", href: new URL("complete.css", script.src) }));
    const inputs = [...document.querySelectorAll(script.dataset.input ?? 'input[name="q"]')];
    inputs.filter((input) => input.form).forEach((input, n) => new Combobox(input, `goalsuggest-completions-${n}`));
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
