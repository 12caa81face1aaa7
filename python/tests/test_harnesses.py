import whichalgo


def test_a_folder_of_benchmarks_is_read_by_a_pattern(tmp_path):
    folder = tmp_path / "results"
    folder.mkdir()
    for algorithm, time in [("heap", 5), ("radix", 9)]:
        (folder / f"{algorithm}.txt").write_text(f"test 8,{algorithm} ... bench: {time} ns/iter (+/- 1)\n")
    store = whichalgo.open(tmp_path / "lab.whichalgo")

    store.ingest(results=folder, names="{n},{algorithm}")

    runs = store.export("runs").to_pandas()
    assert runs[["problem", "algorithm", "runtime"]].values.tolist() == [
        ["n=8", "heap", 5e-9],
        ["n=8", "radix", 9e-9],
    ]
