// Marking the words of a search without touching the elements that hold them.

const CLEAR_SHARE = 0.7; // of a folded text's height; below that it fades out

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Gives each block's best mark, by block. A block that is cut short is scrolled to that mark. */
export function highlight(container, query) {
  const typed = query.split(/[\s"“”「」]+/).filter(Boolean);
  const words = typed.filter((word) => word.length > 2 || /\P{ASCII}|\d/u.test(word));
  const pattern = new RegExp([typed.map(escaped).join("\\s+"), ...words.map(escaped)].join("|"), "giu");
  const [marks, best] = [new Highlight(), new Map()];
  for (const block of words.length ? container.querySelectorAll(".prose, .said, .diff, .quote q") : []) {
    const found = [...rangesIn(block, pattern)];
    for (const range of found) marks.add(range);
    if (found.length) best.set(block, mostTelling(found));
  }
  CSS.highlights.set("found", marks);
  for (const block of container.querySelectorAll(".clipped")) {
    if (best.has(block)) scrollToMark(block, best.get(block));
    else block.scrollTop = 0;
  }
  return best;
}

/** Scrolls inside the block, unless the mark is well within what it shows. */
export function scrollToMark(block, mark) {
  const [box, { top, bottom }] = [block.getBoundingClientRect(), mark.getBoundingClientRect()];
  if (top < box.top || bottom > box.top + box.height * CLEAR_SHARE) block.scrollTop += top - box.top;
}

function* rangesIn(block, pattern) {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const { index, 0: found } of node.data.matchAll(pattern)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + found.length);
      yield range;
    }
  }
}

/** The first mark of the rarest text, and of the longest among those, which is the whole phrase if it is there. */
function mostTelling(ranges) {
  const byText = [...Map.groupBy(ranges, (range) => String(range).toLowerCase())];
  byText.sort(([one, ones], [other, others]) => ones.length - others.length || other.length - one.length);
  return byText[0][1][0];
}
