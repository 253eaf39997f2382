// Building and updating elements. Strings always become text; `prose` is the one way in for HTML.

/** An element such as `h("a.tag.small", {href, onclick}, "text")`. Empty attributes and children are skipped. */
export function h(selector, ...rest) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name || "div");
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (key.startsWith("aria-") && value != null) element.setAttribute(key, value);
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...nodes(rest));
  return element;
}

export function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** Markdown that the server has rendered and made safe. */
export function prose(html) {
  const element = h(".prose", { dir: "auto" });
  element.innerHTML = html;
  return element;
}

/** Replace an element's children. Nodes that stay are not touched, and focus follows `data-focus`. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const wanted = nodes(children);
  const staying = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!staying.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  if (focused && focused !== document.activeElement) {
    (focused.isConnected ? focused : focusTarget(parent, focused.dataset.focus))?.focus({ preventScroll: true });
  }
}

export function focusTarget(parent, name) {
  return name && parent.querySelector(`[data-focus="${CSS.escape(name)}"]`);
}

/** Gives a function from items to their elements that builds one anew only when its item has changed. */
export function remembering(build, keyOf = (item) => item.id) {
  let known = new Map();
  return (items) => {
    const before = known;
    known = new Map();
    return items.map((item) => {
      const [key, look] = [keyOf(item), JSON.stringify(item)];
      const old = before.get(key);
      known.set(key, old?.look === look ? old : { look, element: build(item, old?.element) });
      return known.get(key).element;
    });
  };
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}
