// Lists completions under a search box and, with data-pages, pages too. The form works without it.
//   <script src="https://search.uni.example/static/complete.js" defer></script>
// It takes every input named "q", or those that the tag's data-input selector names.
(async (script) => {
  if (!("popover" in HTMLElement.prototype && AbortSignal.any)) return;
  const { Combobox, eachBox, element, isolated, parameters, stylesheet } = await import(new URL("typeahead.js", script.src));
  const sheet = await stylesheet("complete.css");

  const COMPLETIONS_BESIDE_PAGES = 4;
  const GAP = 6;
  const MIN_WIDTH = 260;
  const MIN_HEIGHT = 200;

  // An input can name as its options only elements of its own tree. So the list and each option
  // stand in the page, and keep their looks in a shadow tree each.
  class Completions extends Combobox {
    constructor(input) {
      const list = isolated("goalsuggest-list", sheet, element("div", { className: "list" }, element("slot")));
      const ariaLabel = input.ariaLabel || input.labels[0]?.textContent || input.placeholder || input.name;
      const id = `goalsuggest-${Math.random().toString(36).slice(2)}`;
      // A popover is drawn above the whole page, so no host's layout can clip it.
      super(input, Object.assign(list, { id, ariaLabel, role: "listbox", popover: "manual" }));
      this.via = element("input", { type: "hidden", name: "via", value: "completion" });
      input.addEventListener("blur", () => this.close());
      input.form.addEventListener("submit", () => this.close());
      if (input.matches(":focus") && input.value !== input.defaultValue) this.typed();
    }

    typed() {
      this.via.remove();
      if (this.input.value.trim()) super.typed();
      else this.close();
    }

    path() {
      return `api/complete?${parameters(this.input.value, this.input.form)}`;
    }

    show(answer) {
      const { completions, pages: found = [] } = JSON.parse(answer);
      const pages = "pages" in script.dataset ? found : [];
      const options = [
        ...completions.slice(0, pages.length ? COMPLETIONS_BESIDE_PAGES : undefined).map((text) => this.completion(text)),
        ...pages.map((page) => this.page(page)),
      ];
      if (!options.length) return this.clear();
      this.list.replaceChildren(...options);
      if (!this.list.isConnected) {
        this.input.form.append(this.list);
        this.list.showPopover();
        this.follow();
      }
      this.offer(options, (option) => option.url ?? option.query);
    }

    completion(query) {
      const typed = this.input.value.trimStart().toLowerCase();
      const known = query.toLowerCase().startsWith(typed) ? typed.length : 0;
      return this.option({ query }, "completion", element("span", { dir: "auto" }, query.slice(0, known), element("b", {}, query.slice(known))));
    }

    page({ url, title, click_url }) {
      const address = readable(url);
      const link = new URL(`../choose${new URL(click_url).search}`, script.src);
      return this.option({ url, link }, "page", element("span", { dir: "auto" }, title || address), element("small", { dir: "ltr" }, address));
    }

    option(target, kind, ...content) {
      const option = isolated("goalsuggest-option", sheet, element("div", { className: `option ${kind}` }, ...content));
      option.addEventListener("click", () => this.choose(option));
      return Object.assign(option, target, { role: "option" });
    }

    choose({ query, link }) {
      if (link) {
        this.close();
        return location.assign(link);
      }
      this.input.value = query;
      this.input.form.append(this.via);
      this.input.form.requestSubmit();
    }

    // Keeps the list at its box and on the screen, however the page scrolls or moves the box.
    follow() {
      if (!this.input.checkVisibility()) return this.close();
      const box = this.input.getBoundingClientRect();
      const view = visualViewport; // less any keyboard on the screen
      const width = Math.min(Math.max(box.width, MIN_WIDTH), view.width - 2 * GAP);
      const start = this.input.form.matches(":dir(rtl)") ? box.right - width : box.left;
      const left = Math.max(view.offsetLeft + GAP, Math.min(start, view.offsetLeft + view.width - width - GAP));
      const above = box.top - view.offsetTop - 2 * GAP;
      const below = view.offsetTop + view.height - box.bottom - 2 * GAP;
      const upward = below < MIN_HEIGHT && above > below;
      const top = upward ? box.top - GAP - this.list.offsetHeight : box.bottom + GAP;
      for (const [name, pixels] of Object.entries({ left, top, width, height: upward ? above : below })) {
        this.list.style.setProperty(`--list-${name}`, `${pixels}px`);
      }
      this.frame = requestAnimationFrame(() => this.follow());
    }

    clear() {
      cancelAnimationFrame(this.frame);
      this.list.remove();
      this.offer([], () => null);
    }

    close() {
      this.cancel();
      this.clear();
    }

    pressed(event) {
      if (event.key !== "Escape" || event.isComposing) return super.pressed(event);
      if (this.options.length) event.preventDefault(); // the browser would empty the box
      this.close();
    }
  }

  function readable(url) {
    const address = url.replace(/^https?:\/\/|\/$/g, "");
    try {
      return decodeURI(address);
    } catch {
      return address; // its escapes are not UTF-8
    }
  }

  eachBox(script, (input) => input.form && new Completions(input));
})(document.currentScript);
