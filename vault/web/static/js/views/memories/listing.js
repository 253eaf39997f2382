// Fetching the list of memories, and keeping it from moving under the pointer.

import { entryPath } from "../../actions.js";
import { get, LARGEST_PAGE, send } from "../../api.js";

const MOST_KEPT = 100;

export function queryOf({ id, ...filters }) {
  return Object.fromEntries(Object.entries(filters).filter(([, value]) => value));
}

/**
 * The first `wanted` entries, of which those `fetched` already are not asked for again, and those to be `kept`.
 * `shown` is what the list has now.
 */
export async function fetchPage(filters, fetched, wanted, kept, shown) {
  const query = JSON.stringify(filters);
  const named = filters.id && (await fetchOne(filters, shown));
  if (named) return { total: 1, matches: 1, entries: [named], query };
  // A linked file outlives its entries, so it stands in for one that is gone.
  if (filters.id && !filters.link) return { total: 0, matches: 0, entries: [], query };
  const keep = [...kept].slice(-MOST_KEPT).join("\n");
  const entries = new Map(fetched.map((entry) => [entry.id, entry]));
  for (let offset = fetched.length; ; offset += LARGEST_PAGE) {
    const limit = Math.min(wanted - offset, LARGEST_PAGE);
    const page = await get("entries", { ...queryOf(filters), offset, limit, keep });
    for (const entry of page.entries) entries.set(entry.id, entry);
    if (offset + LARGEST_PAGE >= Math.min(wanted, page.total))
      return { ...page, entries: [...entries.values()], query, is_stand_in: Boolean(filters.id) };
  }
}

/** A linked entry's id changes with its text, so it is followed by what it last said. */
async function fetchOne({ id, link }, shown) {
  try {
    return await get(entryPath({ id }));
  } catch (error) {
    if (error.status !== 404) throw error;
    const last = link && shown.find((entry) => entry.id === id);
    return last && send("POST", "links/nearest", { link, text: last.text });
  }
}

/** A page's entries with those `shown` in their old order. A new one goes before the one that follows it on the page. */
export function heldInPlace(shown, { entries, kept = [] }) {
  const fresh = new Map([...kept, ...entries].map((entry) => [entry.id, entry]));
  const groups = new Map(shown.filter(({ id }) => fresh.has(id)).map(({ id }) => [id, [fresh.get(id)]]));
  const arrivals = [];
  for (const entry of entries) {
    if (groups.has(entry.id)) groups.get(entry.id).unshift(...arrivals.splice(0));
    else arrivals.push(entry);
  }
  const justAdded = kept.filter((entry) => !groups.has(entry.id) && fresh.get(entry.id) === entry);
  return [...justAdded, ...[...groups.values()].flat(), ...arrivals];
}
