// What is typed but not yet saved. It stays with the tab through a reload, and nowhere once the tab is closed.

const DRAFTS = "memvault.drafts";

// By kind and id. Each holds the `subject` as it was when the typing began, and the changed `values`.
const drafts = { memory: {}, skill: {}, ...JSON.parse(sessionStorage.getItem(DRAFTS)) };

function warn(event) {
  if (Object.values(drafts).some((ofKind) => Object.keys(ofKind).length)) event.preventDefault();
}
addEventListener("beforeunload", warn);

export function draftsOf(kind) {
  return drafts[kind];
}

/** With no `draft`, the one that was kept is dropped. */
export function keepDraft(kind, id, draft) {
  if (draft) drafts[kind][id] = draft;
  else delete drafts[kind][id];
  sessionStorage.setItem(DRAFTS, JSON.stringify(drafts));
}

export function reloadWithDrafts() {
  removeEventListener("beforeunload", warn);
  location.reload();
}
