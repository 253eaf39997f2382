// The token that requests carry. It comes from the address, and after a restart from signing that start.

const TOKEN = "memvault.token";
const KEY = "memvault.key";

const address = new URL(location.href);
export const isInvited = address.searchParams.has("token");
// Nothing is stored before the server has taken it, or an old link would lock out the tabs that work.
let token = address.searchParams.get("token") ?? localStorage.getItem(TOKEN);
address.searchParams.delete("token");
history.replaceState(null, "", address);

export function authorization() {
  return token ? { Authorization: `Bearer ${encodeURIComponent(token)}` } : {};
}

export function keepKey(key) {
  localStorage.setItem(KEY, key);
  localStorage.setItem(TOKEN, token);
}

/** Work out the token of the server's present `start`; whether there was a key to do it with. */
export async function renewToken(start) {
  const key = localStorage.getItem(KEY);
  if (!key || !start) return false;
  const bytes = (text) => new TextEncoder().encode(text);
  const signer = await crypto.subtle.importKey("raw", bytes(key), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", signer, bytes(start)));
  token = Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
  localStorage.setItem(TOKEN, token);
  return true;
}
