from tests.support.notes import NOTES, crowd, entries, entry

CLASHES = {
    "oslo": "Lives in Oslo",
    "bergen": "Lives in Bergen",
    "moved": "Staging listens on 3081",
    "tea-again": "喜欢喝绿茶，不加糖",
    "twin": NOTES["canoe"],
}


def pairs(index, *args, **options):
    return [(one, other) for one, other, _ in index.similar_pairs(*args, **options)]


def test_repeats_and_clashes_are_paired_with_the_identical_first(index_of, either):
    found = index_of(entries(NOTES | CLASHES), either).similar_pairs()

    assert found[0] == ("canoe", "twin", 1.0)
    assert {("oslo", "bergen"), ("port", "moved"), ("tea", "tea-again")} <= {pair[:2] for pair in found}
    assert not {"knee", "dog", "sea"} & {name for pair in found for name in pair[:2]}
    assert [pair[2] for pair in found] == sorted((pair[2] for pair in found), reverse=True)


def test_the_model_pairs_a_paraphrase_that_shares_no_word(index_of, embedder):
    notes = [*entries(), entry("car", "Drives an old car"), entry("auto", "Has an elderly automobile")]

    assert ("car", "auto") in pairs(index_of(notes, embedder))
    assert ("car", "auto") not in pairs(index_of(notes))


def test_only_the_named_entries_bring_pairs_and_only_so_many(index_of, either):
    index = index_of([*entries(NOTES | CLASHES), *crowd(20)], either)

    assert pairs(index, ["moved", "unknown"]) == [("port", "moved")]
    assert len(pairs(index, ["n5"], per_entry=2)) == 2
    assert pairs(index, []) == []


def test_far_apart_repeats_are_found_in_a_vault_too_large_to_compare_whole(index_of, either):
    many = crowd(1100 if either is None else 600)
    notes = [entry("car", "Drives an old car"), *many, entry("again", many[3].text + " still")]
    index = index_of([*notes, entry("auto", "Drives an elderly automobile")], either)
    index.warm()

    assert ("n3", "again") in pairs(index)
    assert either is None or ("car", "auto") in pairs(index)
