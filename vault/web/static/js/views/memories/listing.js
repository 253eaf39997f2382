// Fetching the list of memories, and keeping it from moving under the pointer.

import { entryPath } from "../../actions.js";
import { get, LARGEST_PAGE } from "../../api.js";

const MOST_KEPT = 100;

export function queryOf({ id, ...filters }) {
  return Object.fromEntries(Object.entries(filters).filter(([, value]) => value));
}

/** The first `wanted` entries, of which those `fetched` already are not asked for again, and those to be `kept`. */
export async function fetchPage(filters, fetched, wanted, kept) {
  const query = JSON.stringify(filters);
  if (filters.id) return { ...(await fetchOne(filters)), query };
  const keep = [...kept].slice(-MOST_KEPT).join("\n");
  const entries = new Map(fetched.map((entry) => [entry.id, entry]));
  for (let offset = fetched.length; ; offset += LARGEST_PAGE) {
    const limit = Math.min(wanted - offset, LARGEST_PAGE);
    const page = await get("entries", { ...queryOf(filters), offset, limit, keep });
    for (const entry of page.entries) entries.set(entry.id, entry);
    if (offset + LARGEST_PAGE >= Math.min(wanted, page.total))
      return { ...page, entries: [...entries.values()], query };
  }
}

async function fetchOne(entry) {
  try {
    return { total: 1, matches: 1, entries: [await get(entryPath(entry))] };
  } catch (error) {
    if (error.status === 404) return { total: 0, matches: 0, entries: [] };
    throw error;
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
