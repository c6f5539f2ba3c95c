// What the list under a box and the dialog share: finding boxes, keeping the host page's styles
// out, and an ARIA combobox whose options come from the server.

export const HOME = new URL("..", import.meta.url);

const PAUSE_MS = 60;
const STALE_MS = 600;
const TIMEOUT_MS = 10000;
const SEARCH_FIELD = /^(site|lang|type|since|sort|label:.+)$/;

// A page loads a module once, so a second script tag finds here what the first has made.
const made = new Map();
const attached = new WeakSet();

export function once(name, make) {
  if (!made.has(name)) made.set(name, make());
  return made.get(name);
}

// Calls `attach` for each box that the script tag names, now and whenever the page gains one.
export function eachBox(script, attach) {
  const selector = script.dataset.input ?? 'input[name="q"]';
  function look() {
    for (const box of document.querySelectorAll(selector)) {
      if (!attached.has(box)) attach(box);
      attached.add(box);
    }
  }
  new MutationObserver(look).observe(document, { childList: true, subtree: true });
  look();
}

// The query, with the scope and the filters that a form holds.
export function parameters(query, form) {
  const fields = form ? [...new FormData(form)].filter(([name]) => SEARCH_FIELD.test(name)) : [];
  return new URLSearchParams([["q", query], ...fields]);
}

export async function get(path, options) {
  const response = await fetch(new URL(path, HOME), options);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response.text();
}

export async function stylesheet(name) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(await get(`static/${name}`));
  return sheet;
}

export function element(tag, properties, ...children) {
  const parent = Object.assign(document.createElement(tag), properties);
  parent.append(...children);
  return parent;
}

// An element whose content is in a shadow tree, where only `sheet` applies.
export function isolated(tag, sheet, ...content) {
  const host = element(tag);
  host.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  host.shadowRoot.append(...content);
  return host;
}

// A subclass gives `path()` to ask, `show(answer)`, `clear(reason)` and `choose(option)`.
export class Combobox {
  constructor(input, list) {
    Object.assign(this, { input, list, options: [] });
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", autocomplete: "off" });
    input.setAttribute("aria-controls", list.id);
    input.addEventListener("input", () => this.typed());
    input.addEventListener("keydown", (event) => this.pressed(event));
    list.addEventListener("mousedown", (event) => event.preventDefault()); // keep the focus
  }

  typed() {
    this.select(null); // Enter searches for what was typed, unless an option is chosen
    clearTimeout(this.pause);
    this.request?.abort();
    this.pause = setTimeout(() => this.ask(), PAUSE_MS);
    // Options for earlier keys stay a moment, so that the list does not flicker, but no longer.
    this.expiry ??= setTimeout(() => this.clear("slow"), STALE_MS);
  }

  async ask() {
    const request = (this.request = new AbortController());
    const signal = AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const answer = await get(this.path(), { signal }).catch(() => null);
    if (request.signal.aborted) return;
    this.cancel();
    if (answer === null) this.clear("failed");
    else this.show(answer);
  }

  cancel() {
    clearTimeout(this.pause);
    clearTimeout(this.expiry);
    this.expiry = null;
    this.request?.abort();
  }

  // Takes these as the options. One that was selected meanwhile stays so, if it is among them.
  offer(options, name) {
    const chosen = this.selected && name(this.selected);
    this.options = options;
    options.forEach((option, rank) => (option.id = `${this.list.id}-${rank}`));
    this.input.ariaExpanded = String(options.length > 0);
    this.select(options.find((option) => name(option) === chosen));
  }

  select(option) {
    this.selected = option;
    for (const other of this.options) other.ariaSelected = String(other === option);
    if (option) this.input.setAttribute("aria-activedescendant", option.id);
    else this.input.removeAttribute("aria-activedescendant");
    option?.scrollIntoView({ block: "nearest" });
  }

  pressed(event) {
    if (event.isComposing) return; // these keys belong to the input method
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && this.selected) this.choose(this.selected);
    else if (step && this.options.length) this.move(step);
    else if (step === 1) this.typed();
    else return;
    event.preventDefault();
  }

  // Past either end of the options lies the typed text.
  move(step) {
    const ring = [null, ...this.options];
    this.select(ring.at((ring.indexOf(this.selected ?? null) + step) % ring.length));
  }
}
