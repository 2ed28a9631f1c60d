"""The record format, and the records that the book draws on."""

from pathlib import Path

import pytest

from dalib.experiments import paper_table1, read_records
from dalib.experiments._records import append, matching
from dalib.experiments._reproduce import EXPERIMENTS

RESULTS = Path(__file__).parents[2] / "book" / "results"
VERSION_1 = """\
format_version,p,n,seed,data_checksum,train_accuracy,test_accuracy,seconds,note
1,0.3,25000,0,sha256:0123,0.82100,0.288,12.5,NA
"""


def test_a_version_1_file_opens_whole_and_keeps_its_text(tmp_path):
    path = tmp_path / "table1.csv"
    path.write_text(VERSION_1)
    assert read_records(path).iloc[0, :8].tolist() == [
        *(1, 0.3, 25000, 0, "sha256:0123", 0.821, 0.288, 12.5)
    ]
    for _ in range(2):
        append(path, {"p": 1.0}, {"seconds": 1.0})
    assert path.read_text().startswith(VERSION_1)
    assert len(read_records(path)) == 2


def test_a_spreadsheet_may_add_a_mark_line_ends_and_blank_rows(tmp_path):
    path = tmp_path / "table1.csv"
    path.write_bytes(f"\ufeff{VERSION_1},,,,,,,,\n".replace("\n", "\r\n").encode())
    assert read_records(path)["test_accuracy"].tolist() == [0.288]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VERSION_1.replace("\n1,", "\n2,"), "upgrade dalib"),
        (VERSION_1[:-12], "incomplete row"),
        (VERSION_1.replace(",", ";"), "comma-separated"),
        ("", "cannot be read"),
    ],
)
def test_an_unreadable_file_is_named_and_left_alone(tmp_path, text, cause):
    path = tmp_path / "table1.csv"
    path.write_text(text)
    with pytest.raises(ValueError, match=cause):
        append(path, {"p": 1.0}, {"seconds": 1.0})
    assert path.read_text() == text


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_books_records_are_runs_of_todays_full_grid(name):
    file, grid, _ = EXPERIMENTS[name]
    records = read_records(RESULTS / file)
    cells = [matching(records, cell | {"data": "full"}) for cell in grid(False)]
    assert sum(cell["seed"].nunique() for cell in cells) == len(records) > 0
    assert records["data_checksum"].nunique() == 1


@pytest.mark.parametrize("name", ["table1", "figure3", "figure5", "repair"])
def test_the_books_records_cover_the_grid(name):
    file, grid, _ = EXPERIMENTS[name]
    records = read_records(RESULTS / file)
    for cell in grid(False):
        wanted = {0} if name == "repair" and cell["p"] != 0.3 else {0, 1, 2}
        assert set(matching(records, cell)["seed"]) >= wanted, cell


def test_table1_records_are_close_to_the_papers():
    ours = read_records(RESULTS / "table1.csv").groupby(["n", "p"])
    theirs = paper_table1().set_index(["n", "p"])
    for metric, aim in {"train_accuracy": 0.015, "test_accuracy": 0.03}.items():
        assert (ours[metric].mean() - theirs[metric]).abs().mean(skipna=False) < aim


def test_table1_records_fall_with_p():
    assert len(paper_table1()) == 30
    for table in (read_records(RESULTS / "table1.csv"), paper_table1()):
        low, high = table[table["p"] <= 0.3], table[table["p"] >= 0.8]
        assert low["test_accuracy"].max() < 0.5 < high["test_accuracy"].min()
        assert low["train_accuracy"].min() > high["train_accuracy"].max()
