"""Invented entries for the tests of the search index."""

from vault.entries.entry import Entry

NOTES = {
    "diet": "User is vegetarian",
    "port": "Staging listens on 3080",
    "lookup": "fetchOrderTotal in lib/billing/orders.py rounds half to even",
    "host": "The read replica is pg-east-7",
    "other-host": "The standby is pg-east-8",
    "sharp": "The desktop tool is written in F#",
    "plus": "The codec is written in C++",
    "tea": "喜欢绿茶，不加糖",
    "deploy": "周五下午部署测试环境",
    "sea": "住在海边的小镇",
    "cafe": "Meets Zoë at the Café São Jorge",
    "cluster": "Elasticsearch snapshots go to cold storage",
    "knee": "Has a bad knee and avoids stairs",
    "canoe": "Owns a canoe",
    "dog": "The beagle is called Biscuit",
}


def entry(name, text, **fields):
    """An entry of `MEMORY.md` whose id is `name`."""
    return Entry(id=name, text=text, **{"file": "MEMORY", **fields})


def entries(texts=NOTES):
    """Entries from a mapping of ids to texts."""
    return [entry(name, text) for name, text in texts.items()]


def crowd(count):
    """Many distinct, dull entries."""
    return [
        entry(f"n{number}", f"Crate {number} holds spare part {number * 7919}") for number in range(count)
    ]


def ids(matches):
    """The ids of matches, in order."""
    return [match.id for match in matches]


def first(index, query, **options):
    """The id of the best match."""
    return index.search(query, limit=1, **options)[0].id
