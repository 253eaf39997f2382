// Hearing of changes, by a request that the server holds until there is one.

import { get } from "./api.js";

const RETRY_MILLISECONDS = 1500;

/** Calls `onChange` at the start and after every change, and `onTrouble` with an error, or null once it is over. */
export async function follow(onChange, onTrouble) {
  let seen = 0;
  for (;;) {
    // A browser allows a host six connections, so tabs that are out of sight must not hold one.
    const hidden = new AbortController();
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
    try {
      const { revision } = await get("live", { seen }, hidden.signal);
      onTrouble(null);
      if (revision !== seen) await onChange();
      seen = revision;
    } catch (error) {
      if (!hidden.signal.aborted) {
        seen = 0;
        onTrouble(error);
        await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
      }
    }
    hidden.abort();
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
  }
}
