// Calls to the JSON routes. Addresses are relative, so that a proxy can serve the page under any prefix.

import { t } from "./i18n.js";

const TOKEN = "memvault.token";

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  localStorage.setItem(TOKEN, address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

/** `status` is 0 when there was no answer. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function get(path, query = {}, signal = undefined) {
  return request(`${path}?${new URLSearchParams(query)}`, { signal });
}

export function send(method, path, body = {}) {
  return request(path, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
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

async function request(path, options) {
  const token = localStorage.getItem(TOKEN);
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${encodeURIComponent(token)}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new ApiError(t("memvault is not answering. Is it still running?"), 0);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer;
  if (response.status === 401) {
    throw new ApiError(
      t("This page is not signed in. Open the address that memvault serve printed, or sign in to DSH again."),
      401,
    );
  }
  throw new ApiError(answer?.error ?? `${response.status} ${response.statusText}`, response.status);
}
