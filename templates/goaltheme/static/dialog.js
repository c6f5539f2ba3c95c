// A search dialog for your own pages. It opens from their search box, or with Ctrl+K.
//   <script src="https://search.uni.example/static/dialog.js" defer></script>
// The box is every input named "q", or whatever the tag's data-input selector names.
(async (script) => {
  if (!CSS.supports("color", "light-dark(red, red)") || !AbortSignal.any) return;
  const { Combobox, HOME, eachBox, get, isolated, once, parameters, stylesheet } = await import(new URL("typeahead.js", script.src));
  // On a site that is not allowed, or while the search is down, the form is left alone.
  const [sheet, frame] = await Promise.all([stylesheet("dialog.css"), get("dialog")]).catch((error) => {
    console.warn(`There is no search dialog. Is ${location.origin} in allowed_origins?`, error);
    return [];
  });
  if (!frame) return;

  // The server has escaped what it sends.
  const policy = once("policy", () => window.trustedTypes?.createPolicy("goalsearch", { createHTML: (html) => html }));
  const fill = (parent, html) => (parent.innerHTML = policy?.createHTML(html) ?? html);

  const isShortcut = (event) => (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && /^k$/i.test(event.key);

  class SearchDialog extends Combobox {
    constructor() {
      const host = isolated("goalsearch-dialog", sheet);
      fill(host.shadowRoot, frame);
      const part = (selector) => host.shadowRoot.querySelector(selector);
      super(part("input"), part("[role=listbox]"));
      const dialog = part("dialog");
      Object.assign(this, { host, dialog, boxes: [], status: part("[role=status]") });
      if (dialog.dataset.accent) dialog.style.setProperty("--brand", dialog.dataset.accent);

      part("form").addEventListener("submit", (event) => this.submitted(event));
      part("button").addEventListener("click", () => this.close());
      this.list.addEventListener("click", (event) => this.clicked(event));
      this.list.addEventListener("auxclick", (event) => this.clicked(event));
      dialog.addEventListener("mousedown", (event) => (this.pressedBackdrop = event.target === dialog));
      dialog.addEventListener("click", (event) => event.target === dialog && this.pressedBackdrop && this.close());
      dialog.addEventListener("close", () => dialog.open || this.close());
      dialog.addEventListener("keydown", (event) => {
        if (!(event.key === "Escape" || isShortcut(event)) || event.isComposing) return;
        event.preventDefault(); // on Escape, the browser would first empty the box
        this.close();
      });
      // To the page's shortcuts, these keys would not seem to be typed into a field.
      for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());
      addEventListener("pagehide", () => this.settle());
      addEventListener("keydown", (event) => {
        if (!isShortcut(event) || event.defaultPrevented) return;
        event.preventDefault();
        this.open(this.boxes.find((box) => box.isConnected));
      });
    }

    open(box) {
      if (this.dialog.open) return;
      this.box = box;
      const isRtl = this.dialog.dataset.direction === "rtl" || getComputedStyle(document.body).direction === "rtl";
      this.dialog.dir = isRtl ? "rtl" : "ltr";
      document.body.append(this.host);
      this.dialog.showModal();
      this.input.focus();
      this.search(box instanceof HTMLInputElement ? box.value : "");
    }

    close() {
      if (!this.host.isConnected) return;
      this.settle();
      this.cancel();
      this.clear();
      if (this.box instanceof HTMLInputElement) this.box.value = this.input.value;
      this.dialog.close();
      this.host.remove();
    }

    search(query, via) {
      this.input.value = query;
      this.typed();
      this.via = via;
    }

    typed() {
      this.via = this.all = null;
      super.typed();
    }

    parameters() {
      const fields = parameters(this.input.value, this.box?.form);
      if (this.via) fields.set("via", this.via);
      return fields;
    }

    path() {
      return `dialog/results?${this.parameters()}`;
    }

    show(answer) {
      fill(this.list, answer);
      const status = this.list.querySelector(".status");
      this.status.replaceChildren(...(status?.childNodes ?? []));
      status?.remove();
      const options = [...this.list.querySelectorAll("[role=option]")];
      for (const option of options) Object.assign(option, { href: new URL(option.getAttribute("href"), HOME), tabIndex: -1 });
      this.list.scrollTop = 0;
      this.offer(options, (option) => option.querySelector("cite")?.textContent ?? option.textContent);
      this.all = this.list.querySelector(".all");
      this.unlogged = this.input.value.trim() ? this.parameters() : null;
    }

    clear(reason) {
      this.list.replaceChildren();
      this.status.textContent = this.status.dataset[reason] ?? "";
      this.offer([], () => null);
    }

    // Logs the search that the visitor was last shown, unless its own link will.
    async settle() {
      const search = this.unlogged;
      this.unlogged = null;
      if (!search) return null;
      if (!search.get("q").endsWith(" ")) search.set("unfinished", "1");
      return get(`api/search?${search}`, { keepalive: true, credentials: "include" }).then(JSON.parse, () => null);
    }

    choose(option) {
      option.click();
    }

    clicked(event) {
      const option = event.target.closest("[role=option]");
      if (!option || event.button > 1) return;
      const elsewhere = event.button || event.ctrlKey || event.metaKey || event.shiftKey;
      if (option.dataset.query && !elsewhere) {
        event.preventDefault();
        return this.suggested(option.dataset.query);
      }
      this.unlogged = null;
      if (!elsewhere) setTimeout(() => this.close()); // the link may lead to a part of this page
    }

    // The logged search gives the `via` by which the log knows where a suggestion was shown.
    async suggested(query) {
      const settled = this.settle();
      this.search(query, "suggestion");
      const link = (await settled)?.suggestions.find((suggestion) => suggestion.query === query);
      if (link && this.via && this.input.value === query) this.search(query, new URL(link.url).searchParams.get("via"));
    }

    submitted(event) {
      event.preventDefault();
      if (!this.input.value.trim()) return;
      const url = this.all?.href ?? new URL(`search?${this.parameters()}`, HOME);
      this.unlogged = null;
      this.close();
      location.assign(url);
    }
  }

  const dialog = once("dialog", () => new SearchDialog());

  eachBox(script, (box) => {
    dialog.boxes.push(box);
    box.ariaKeyShortcuts = "Control+K Meta+K";
    // Not on focus, so that Tab passes through the box, and closing can return to it.
    box.addEventListener("click", (event) => {
      event.preventDefault();
      dialog.open(box);
    });
    box.addEventListener("input", (event) => event.isComposing || dialog.open(box));
    box.addEventListener("compositionend", () => dialog.open(box));
    if (box.matches(":focus") && box.value !== box.defaultValue) dialog.open(box);
  });
})(document.currentScript);
