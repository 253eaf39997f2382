// Calls to the JSON routes. Addresses are relative, so that a proxy can serve the page under any prefix.

import { authorization, isInvited, keepKey, renewToken } from "./access.js";
import { failure, t } from "./i18n.js";

export const LARGEST_PAGE = 1000;

/** `status` is 0 when there was no answer, and `kind` is the name of the library's error. */
export class ApiError extends Error {
  constructor(message, status, kind = "") {
    super(message);
    Object.assign(this, { status, kind });
  }
}

export function get(path, query = {}, signal = undefined) {
  return request(`${path}?${new URLSearchParams(query)}`, { signal });
}

export function send(method, path, body = {}) {
  return request(path, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
}

/** The first `wanted` items of a list, in as many requests as that takes. `next` says where a page starts. */
export async function getFirst(wanted, path, query = {}, next = (items) => ({ offset: items.length })) {
  const items = [];
  for (;;) {
    const limit = Math.min(wanted - items.length, LARGEST_PAGE);
    const page = await get(path, { ...query, ...next(items), limit });
    items.push(...page);
    if (page.length < limit || items.length >= wanted) return items;
  }
}

/** Wraps `load` so that `show` never gets an answer older than one that it has had. */
export function inOrder(load, show) {
  let [started, shown] = [0, 0];
  return async (...given) => {
    const turn = ++started;
    const answer = await load(...given);
    if (turn < shown) return;
    shown = turn;
    show(answer);
  };
}

/** Opened by the printed address, the page asks for the key with which it outlives a restart. */
export async function acceptInvitation() {
  // A token that is refused shows in the view's own request.
  const answer = isInvited && (await get("key").catch(() => null));
  if (answer) keepKey(answer.key);
}

async function request(path, options, mayRenew = true) {
  const headers = { ...options.headers, ...authorization() };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new ApiError(t("memvault is not answering. This page comes back when it runs again."), 0);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer;
  if (response.status === 401 && mayRenew && (await renewToken(answer?.start)))
    return request(path, options, false);
  throw new ApiError(explained(response.status, answer?.error), response.status, answer?.kind);
}

function explained(status, cause) {
  if (status === 401)
    return t("This page is not signed in. Open the address that memvault serve printed, or sign in to DSH again.");
  if (status === 413) return t("That is too much to send at once.");
  return cause ? failure(cause) : t("The server answered with error {status}.", { status });
}
