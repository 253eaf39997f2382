// The view and its parameters live in the address, as in `#memories?tag=ops`.

export function link(view, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query}`;
}

export function currentRoute() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Note a view's new parameters without opening it anew. */
export function keepInAddress(view, parameters) {
  history.replaceState(null, "", link(view, parameters));
}
