import gzip
import random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from srmgp import Expression
from srmgp.cli import main
from srmgp.files import grid, sheets
from srmgp.files.tables import read_columns, read_inputs, read_names, read_training

CLEAN = "temp,größe,yield\n1.5,1200.25,3\n-2,0.125,4.5\n"
ROWS = [[1.5, 1200.25, 3], [-2, 0.125, 4.5]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(tmp_path, content, **options):
    path = tmp_path / "table"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    X, y = read_training(path, "yield", **options)
    return X.join(y)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1200", "1.200").replace("\n", "\r\n").encode("cp1252"),
        "sep=;\n" + GERMAN.replace("1200", "1\u00a0200").replace("-", "\u2212"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("1200.25", '"1,200.25"').replace("\n", "\r"),
        "Yield\nTrial 3, plot 2\n,,\n\n" + CLEAN.replace("\n", ",\n\n,,\n"),
        CLEAN.replace(",", " , ").replace("ö", "o\u0308"),
        CLEAN.replace(",", "   "),
        CLEAN.replace("yield", "YIELD"),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        gzip.compress(CLEAN.encode(), mtime=0),
        "# " + CLEAN,
        "# the yield is weighed\n# " + CLEAN.replace(",", " "),
        "# yield, as weighed\n" * 30 + "Instrument: 7\n" * 300 + CLEAN,
        CLEAN.replace("\n-2", "\n# 7,8,9\n#redone\n-2"),
        CLEAN.replace("yield\n", "yield\n°C,mm,kg\n"),
        "```csv\n" + CLEAN + "```\n",
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_same_table_however_it_was_saved(content, tmp_path):
    table = read(tmp_path, content)
    assert table.to_numpy().tolist() == ROWS
    assert list(table.columns.str.lower()) == ["temp", "größe", "yield"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,yield\n1,2\n,3\n", "'x', row 3 is empty"),
        ("x,yield\n1,2\n\n4\n", "'yield', row 4 is empty"),
        ("site,x,yield\nnorth,1,2\n", "'site', row 2 holds 'north'"),
        ("x,yield\n1,2\nNaN,3\n", "row 3 holds 'NaN'"),
        ("x,yield\n1,2\n,\nNA,#REF!\n3,4\n", "row 4 holds 'NA'"),
        ("x,yield\n1,2\n1,5,3\n", "Row 3 has 3 cells"),
        ("x;yield\n1.234;2\n", "--decimal"),
        ("x;yield\n1.5;2\n1,5;3\n", "one decimal mark"),
        ("x,x,yield\n1,2,3\n", "two columns 'x'"),
        (",x,yield\n0.5,1,2\n", 'column 1 has no name.*--ignore "column 1"'),
        ("x,yield\n1,2,5\n2,3,5\n", "Row 2 has 3 cells"),
        ("x,yield\n" + "1,2\n" * 1500 + "1,2,5\n", "Row 1502 has 3 cells"),
        ("x\tyield\n1\t870\n2\t3.100\n", "row 3: '3.100' cannot be read for sure"),
        ("x\tyield\n1\t870\n2\t3.125\n", "--decimal"),
        ("x\tyield\n" + "1\t870\n" * 1500 + "2\t3.000\n", "row 1502: '3.000'"),
        ("x,yield\n1.5,2\ninf,3\n", "holds 'inf'"),
        ("x,yield\nTrue,2\nFalse,3\n", "holds 'True'"),
        ('x,yield\n1,2\n"3,4\n5,6\n', "never closed, probably in line 3"),
        ("1,2\nx,yield\n3,4\n", "Row 1 holds data"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        ("x,yield\n1,2\nTotal,2\n", "row 3 holds 'Total'"),
        ("x,yield\n1,case\n2,control\n", "No row holds one"),
        ("x,yeild\n1,2\n", "Did you mean 'yeild'"),
        ("Yield,YIELD\n1,2\n", "could be any"),
        ("x,yield\n1,2\n2,3\n4,4\n7,9\n", "Row 5 holds the totals"),
        ('x,yield,note\n1,2,"\n3,6,a\n5,9,"\n', "stray"),
        ("", "no table"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_whatever_is_doubtful_is_named(content, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


def test_months_have_no_say_even_as_an_input(tmp_path):
    table = read(tmp_path, "when;yield\n03.2021;1,375\n04.2021;2,875\n")
    assert table["yield"].tolist() == [1.375, 2.875]


@pytest.mark.parametrize(
    ("cells", "are_months"),
    [("12.2023 01.2024", True), ("2023.12 2024.01", True), ("1.2024 1.2345", False)],
)
def test_months_as_an_input_are_mentioned(cells, are_months, tmp_path, caplog):
    read(tmp_path, "when,yield\n{},1\n{},5\n".format(*cells.split()))
    assert ('--ignore "when"' in caplog.text) == are_months


def test_options_settle_the_doubt(tmp_path):
    content = "site;x;yield\nnorth;1.234;2\n"
    assert read(tmp_path, content, ignore=["Site"], decimal=",")["x"].tolist() == [1234]
    assert read(tmp_path, content, ignore=["site"], decimal=".")["x"].tolist() == [1.234]


@pytest.mark.parametrize(
    "content",
    [
        "when;x;yield\n03.2021;1;1,375\n04.2021;2;2,875\n",
        'when,x,yield\n"7,8",1,1.375\nlate,2,2.875\n',
        "when\tx\tyield\n7,5\t1\t1.375\n8,5\t2\t2.875\n",
        'when,x,yield\n"redone\non 9 June, at 8",1,1.375\n#2,2,2.875\n',
        "when,x,when,yield\na,1,b,1.375\nc,2,d,2.875\n",
    ],
)
def test_an_ignored_column_has_no_say(content, tmp_path):
    assert read(tmp_path, content, ignore=["when"]).to_numpy().tolist() == [[1, 1.375], [2, 2.875]]


@pytest.mark.parametrize(
    "content",
    [
        ",x,yield\n0,5,2\n1,6,3\n",
        "Unnamed: 0.1,Unnamed: 0,x,yield\n0,0,5,2\n1,0,6,3\n",
        '"","x","yield"\n"oak",5,2\n"elm",6,3\n',
        '"x" "yield"\n"4" 5 2\n"9" 6 3\n',
        "x\tyield\n1\t5\t2\n2\t6\t3\n",
    ],
)
def test_row_labels_are_no_input(content, tmp_path, caplog):
    assert read(tmp_path, content).to_dict("list") == {"x": [5, 6], "yield": [2, 3]}
    assert "only labels the rows" in caplog.text
    assert read_names(tmp_path / "table", ["yield"]) == ["x", "yield"]


def plots(seed=0):
    values = np.random.default_rng(seed).uniform(1, 9, (7, 3)).round(2)
    return pd.DataFrame(values, index=list("abcdefg"), columns=["x", "z", "yield"])


def with_row(label, values, place=7):
    table = plots()
    parts = [table[:place], values.to_frame(label).T, table[place:]]
    return pd.concat(parts).to_csv(index_label="site")


@pytest.mark.parametrize(
    ("content", "row"),
    [
        (with_row("East Total", plots()[:2].sum(), 2), 4),
        (with_row("小計", plots()[:4].sum(), 4), 6),
        (with_row("h", plots().sum(), 0), 2),
        (with_row("Среднее", plots().mean().round(2)), 9),
        (with_row("All", plots(1).mean()), 9),
        (with_row("SD", plots().std().round(3)), 9),
        (with_row("Median", plots().median()), 9),
    ],
    ids=lambda value: "",
)
def test_a_summary_row_is_named_and_can_be_kept(content, row, tmp_path):
    with pytest.raises(ValueError, match=f"Row {row} .*--keep-rows .*keep_rows=True"):
        read(tmp_path, content, ignore=["site"])
    assert len(read(tmp_path, content, ignore=["site"], keep_rows=True)) == 8


@pytest.mark.parametrize("label", ["SD", "Max", "average", "Total Recall"])
def test_a_word_alone_makes_no_summary(label, tmp_path):
    assert len(read(tmp_path, with_row(label, plots(1).iloc[0], 3), ignore=["site"])) == 8


def test_round_numbers_that_happen_to_add_up_are_data(tmp_path):
    doubling = "x,yield\n1,2\n2,4\n3,6\n6,12\n7,14\n"
    centre_point = "x,yield\n0,0\n4,8\n1,2\n3,6\n2,4\n"
    assert len(read(tmp_path, doubling)) == len(read(tmp_path, centre_point)) == 5


def test_gaps_are_dropped_on_request_and_labels_stay_text(tmp_path, caplog):
    content = "batch,x,idle,yield\n01,1.5,,2\nNA,2.5,1,3\n,3.5,1,4\n1,NA,1,5\n1.0,5.5,1,6\n"
    with pytest.raises(ValueError, match=r"3 rows \(2, 4, 5\) of 5.*drop_incomplete=True"):
        read(tmp_path, content, text=["batch"])
    table = read(tmp_path, content, text=["batch"], ignore=["idle"], drop_incomplete=True)
    assert table["batch"].to_dict() == {2: "01", 3: "NA", 6: "1.0"}
    assert "2 rows (4, 5). That leaves 3 of 5" in caplog.text
    assert read_columns(tmp_path / "table", ["Yield"])["Yield"].tolist() == [2, 3, 4, 5, 6]


def test_another_encoding_is_named(tmp_path):
    content = "доза,yield\n1,2\n".encode("cp1251")
    assert list(read(tmp_path, content, encoding="cp1251")) == ["доза", "yield"]
    with pytest.raises(ValueError, match="Unknown column.*--encoding"):
        read(tmp_path, content, ignore=["доза"])
    for encoding in ("utf-8", "klingon"):
        with pytest.raises(ValueError, match=f"cannot be read as {encoding}"):
            read(tmp_path, content, encoding=encoding)


def test_random_tables_come_back_exactly(tmp_path):
    choose = random.Random(0).choice
    rng = np.random.default_rng(0)
    for _ in range(40):
        table = pd.DataFrame(rng.normal(size=(6, 3)) * [1e-7, 1, 1e5], columns=["µ", "°C", "yield"])
        separator = choose(",;\t| ")
        text = table.to_csv(
            index=choose([True, False]) and separator != " ",
            sep=separator,
            decimal=choose(".,"),
            quoting=choose([0, 1]),
            lineterminator=choose(["\n", "\r\n", "\r"]),
        )
        content = text.encode(choose(["utf-8", "cp1252", "utf-16"]))
        assert read(tmp_path, content).to_dict("list") == table.to_dict("list"), content


def test_a_missing_file_says_where_it_was_looked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trial.csv").touch()
    with pytest.raises(FileNotFoundError, match="Did you mean 'trial.csv'") as caught:
        read_training("trail.csv", "y")
    assert str(tmp_path) in str(caught.value)


def test_a_table_past_the_limits_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="limit is 1,000,000"):
        read(tmp_path, "x,yield\n" + "1,2\n" * (grid.MAX_ROWS + 1))
    with pytest.raises(ValueError, match="limit is 20,000"):
        read(tmp_path, "yield" + ",x" * grid.MAX_COLUMNS + "\n1\n")
    monkeypatch.setattr(sheets, "MAX_BYTES", 1_000_000)
    with pytest.raises(ValueError, match="limit of 1 MB"):
        read(tmp_path, gzip.compress(b"0" * 2_000_000))


def test_reading_for_a_model_guesses_nothing(tmp_path):
    model = SimpleNamespace(formula_=Expression.parse("T", ["T", "t"]), n_features_in_=2)

    def inputs(text):
        (tmp_path / "new").write_text(text)
        return read_inputs(tmp_path / "new", model)["T"].tolist()

    assert inputs("T\tother\n1.100\t275,1\n") == [1100]
    assert inputs("T;month\n1,125;03.2021\n") == [1.125]
    assert inputs("T\n1.125\n") == [1.125]
    assert inputs("T\n1,5\n") == [1.5]
    with pytest.raises(ValueError, match="The model needs the columns T"):
        inputs("other\n1\n")
    with pytest.raises(ValueError, match="no column 'T'"):
        inputs("Temp,t\n1,2\n")


def test_fit_then_predict_by_name(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = [(a, b) for a in (-3, -2, -1, 1, 2, 3) for b in (-4, -3, -2, -1, 1, 2, 3, 4)]
    rows = [f"{a * k},{b},{k * k},{2 * a * k * b}\n" for a, b in points for k in (1, 5, 7)]
    (tmp_path / "a.csv").write_text("a,m/s,idle,y\n" + "".join(rows))
    assert main(["fit", "a.csv", "--target", "Y", "--save", "m.json"]) == 0
    printed = capsys.readouterr().out
    assert "y = 2*a*`m/s`\n" in printed
    assert "Feature bundles: a, m/s (p =" in printed
    errors = dict(line.strip().rsplit(None, 1) for line in printed.splitlines()[-4:])
    assert float(errors["formula"]) < 1e-9 < 30 < float(errors["mean"])

    (tmp_path / "b.csv").write_text("note;M/S;a\nfirst;1,5;2\nsecond;99;1\n")
    assert main(["predict", "m.json", "b.csv"]) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["row,prediction", "2,6.0", "3,198.0"]
    assert "m/s is outside" in err
    assert main(["fit", "a.csv", "--target", "y", "--save", "a.csv"]) == 1
    assert (tmp_path / "a.csv").read_text().startswith("a,m/s")
