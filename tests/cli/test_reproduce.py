import pytest
from PIL import Image

from dalib.cli import main
from dalib.experiments import _reproduce, read_records


@pytest.fixture(autouse=True)
def tiny_grids(monkeypatch, tmp_path):
    """The real quick grids and runners, for a few steps of small networks."""
    monkeypatch.chdir(tmp_path)
    for name, (file, grid, run) in list(_reproduce.EXPERIMENTS.items()):
        small = {"steps": 2} | ({} if "figure3" in name else {"n": 400, "hidden": 8})

        def tiny(quick, grid=grid, small=small):
            return [cell | small for cell in grid(quick)]

        monkeypatch.setitem(_reproduce.EXPERIMENTS, name, (file, tiny, run))


@pytest.mark.parametrize(
    ("name", "file", "runs"),
    [
        ("table1", "table1", 4),
        ("figure3", "figure3", 5),
        ("figure3_ganin", "figure3_ganin", 5),
        ("figure4", "table1", 4),
        ("figure5", "figure5", 3),
        ("repair", "repair", 4),
    ],
)
def test_records_and_a_figure_are_written_once(tmp_path, capsys, name, file, runs):
    command, path = ["reproduce", name, "--quick", "--jobs", "1"], tmp_path / f"results/{file}.csv"
    assert main(command) == 0
    assert len(read_records(path)) == runs
    assert Image.open(path.with_name(f"{name}_quick.png")).convert("L").getextrema()[0] < 50
    stored, printed = path.read_bytes(), capsys.readouterr().out
    assert main(command) == 0
    assert (path.read_bytes(), capsys.readouterr().out) == (stored, printed)


def test_only_and_seeds_choose_the_runs(tmp_path):
    main(
        [
            "reproduce",
            "table1",
            "--quick",
            "--jobs",
            "1",
            "--seeds",
            "2",
            "--only",
            "p=1,0.3",
            "--out",
            "here",
        ]
    )
    records = read_records(tmp_path / "here/table1.csv")
    assert sorted(zip(records["p"], records["seed"], strict=True)) == [
        *((0.3, 0), (0.3, 1), (1, 0), (1, 1))
    ]


def test_failed_runs_exit_1(monkeypatch, capsys):
    file, grid, _ = _reproduce.EXPERIMENTS["figure5"]
    monkeypatch.setitem(_reproduce.EXPERIMENTS, "figure5", (file, grid, lambda settings: 1 / 0))
    assert main(["reproduce", "figure5", "--quick", "--jobs", "1"]) == 1
    assert "3 failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--seeds 0", "at least 1"),
        ("--device tpu", "device must be"),
        ("--only p=0.35", "no run has p=0.35"),
        ("--only p", "NAME=VALUE"),
    ],
)
def test_bad_flags_exit_2_with_one_line(capsys, flags, cause):
    with pytest.raises(SystemExit, match="2"):
        main(["reproduce", "table1", "--quick", *flags.split()])
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
