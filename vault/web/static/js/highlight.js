// Marking the words of a search without touching the elements that hold them.

export function highlight(container, query) {
  const words = query.split(/\s+/).filter((word) => word.length > 2 || /\P{ASCII}|\d/u.test(word));
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "giu");
  const marks = new Highlight();
  for (const block of words.length ? container.querySelectorAll(".prose, .said, .diff") : []) {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      for (const { index, 0: found } of node.data.matchAll(pattern)) {
        const ends = {
          startContainer: node,
          startOffset: index,
          endContainer: node,
          endOffset: index + found.length,
        };
        marks.add(new StaticRange(ends));
      }
    }
  }
  CSS.highlights.set("found", marks);
}
