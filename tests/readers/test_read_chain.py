"""A matrix as people save it gives the clean file's chain, or an error that names the cause."""

import csv
import io
import random
import zipfile
from fractions import Fraction

import numpy as np
import pytest

import sspkit as ssp
from sspkit import symbolic
from sspkit.readers import readings, text_files

pytestmark = pytest.mark.filterwarnings("error")

TWO = [[0.5, 0.5], [0.25, 0.75]]
WALK = [[0, 1, 0], [0.5, 0, 0.5], [0, 0, 1]]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "chain.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return ssp.read_chain(path, **options)

    return read


def assert_is(chain, states, matrix):
    assert list(chain.states) == list(states)
    np.testing.assert_allclose(chain.matrix.toarray(), np.array(matrix, dtype=float), atol=1e-15)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n.5,.5\n.25,.75",
        "a,.5,.5\nb,.25,.75",
        ",a,b\na,1/2,1 / 2\nb,25%,75\xa0%",
        'from,a,b\na,"0,5","0,5"\nb,"0,25","0,75"',
        '"a" "b"\n"a" 0.5 0.5\n"b" 0.25 0.75',
        "sep=;\nx;b;a;\na;0,5;0,5;\nb;7,5E-01;0,25;",
        "Weather, 2020\nExported,2024-01-01\n\n,a,b\na,.5,.5\n,,\nb,.25,.75\nSource: me, page 3",
        "from,a,b\na,.5,.5\nb,.25,.75\nfrom the 2020 survey\na is the first state",
        "Weather; daily\n\na,b\n.5,.5\n.25,.75",
        ",,,\n,,a,b\n,a,50,50\n,b,25,75",
        ",a,b,Total\na,.5,.5,1\nb,.25,.75,1\nTotal,.75,1.25,2",
        "a;b;Sum\n50%;50%;100%\n25%;75%;100%",
        ",a,b\r\r\na,.5,.5\r\r\nb,.25,.75\r\r\n\x1a",
        ",a,b\na,.5,.5\n,a,b\nb,.25,.75",
        "FROM,B,A\na,.5,.5\nb,.75,.25",
        ",a,b,Remarks\na,.5,.5,checked, twice\nb,.25,.75",
        ",a,b,Notes\na,.5,.5,\nb,.25,.75,",
        "a;b;Comment\n.5;.5;a guess\n.25;.75;from the survey",
        ",a,b\n,%,%\na,50,50\nb,25,75",
        ",a,b\na,\uff10\uff0e\uff15,1\uff0f2\nb,25\uff05,.75",
        "| | a | b |\n| a | .5 | .5 |\n| b | .25 | .75 |",
    ],
)
def test_spellings_of_one_labelled_chain(read, text):
    assert_is(read(text), "ab", TWO)


@pytest.mark.parametrize(
    ("text", "states", "matrix"),
    [
        ("1", [0], [[1]]),
        ("0,1\n1,0", [0, 1], [[0, 1], [1, 0]]),
        ("0,1\n0,1", [0, 1], [[0, 1], [0, 1]]),
        (",1\n,1", [0, 1], [[0, 1], [0, 1]]),
        ("1,\n1,", [0, 1], [[1, 0], [1, 0]]),
        ("20,80\n1,99", [0, 1], [[0.2, 0.8], [0.01, 0.99]]),
        ("0,  1,   0\n0.5, 0, 0.5\n0,  0,   1", [0, 1, 2], WALK),
        (",1,\n.5,-,.5\n,,1", [0, 1, 2], WALK),
        ("0,1\n.5,.5\n.25,.75", [0, 1], TWO),
        ("2020,2021\n.5,.5\n.25,.75", [2020, 2021], TWO),
        ("1,2,end\n0,1,0\n.5,0,.5\n0,0,1", [1, 2, "end"], WALK),
        (",0,1\n0,.5,.5\n1,.25,.75", [0, 1], TWO),
        (",1,0\n0,50,50\n1,75,25", [0, 1], TWO),
        (",0,1\n0,.5,.5", [0, 1], [[0.5, 0.5], [0, 1]]),
        ("1,2\n1,.5,.5\n2,.25,.75", [1, 2], TWO),
        ("1,2\n1,.5,.5", [1, 2], [[0.5, 0.5], [0, 1]]),
        (",0,1\n,%,%\n0,50,50\n1,25,75", [0, 1], TWO),
        ("x,0.5,1.5\n0.5,.5,.5\n1.5,.25,.75", ["0.5", "1.5"], TWO),
        (",all,sum\nall,.5,.5\nsum,.25,.75", ["all", "sum"], TWO),
        (",a,notes\na,.5,.5", ["a", "notes"], [[0.5, 0.5], [0, 1]]),
        (",a,notes\na,1,0\nnotes,1,0", ["a", "notes"], [[1, 0], [1, 0]]),
        (",AA,aa\naa,.75,.25\nAA,.5,.5", ["aa", "AA"], [[0.25, 0.75], [0.5, 0.5]]),
        (",a,sum\na,0,1\nsum,0,1", ["a", "sum"], [[0, 1], [0, 1]]),
        (",caf\xe9,b\ncafe\u0301,.5,.5\nb,.25,.75", ["café", "b"], TWO),
    ],
)
def test_numbers_are_told_from_labels(read, text, states, matrix):
    assert_is(read(text), states, matrix)


P = [[0.2, 0.3, 0.5], [0.1, 0.6, 0.3], [0, 0, 1]]
ROWS = "{0},0.2,0.3,0.5\n{1},0.1,0.6,0.3\n{2},0.0,0.0,1.0\n"
BARE = "0.2,0.3,0.5\n0.1,0.6,0.3\n0.0,0.0,1.0\n"


@pytest.mark.parametrize(
    ("text", "states", "rowless"),
    [
        (",1,2,3\n" + ROWS.format(0, 1, 2), [1, 2, 3], 3),
        ('"","AAA","BB.","D"\n' + ROWS.format("AAA", "BB+", "D"), ["AAA", "BB+", "D"], "BB."),
        (",wet,dry,end\n" + ROWS.format("wet", "dyr", "end"), ["wet", "dyr", "end"], "dry"),
    ],
)
def test_labels_that_half_match_need_an_argument(read, text, states, rowless):
    with pytest.raises(ValueError, match=rf"by_position=True.*absorbing=\[{rowless!r}\]"):
        read(text)
    assert_is(read(text, by_position=True), states, P)
    assert read(text, absorbing=rowless).made_absorbing == (rowless,)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        (",A,B,C\n" + ROWS.format(0, 1, 2), "ABC"),  # From pandas, with only the columns named.
        (",0,1,2\n" + ROWS.format(*"ABC"), "ABC"),
        (",10,20,30\n" + ROWS.format(0, 1, 2), [10, 20, 30]),
        ('"","V1","V2","V3"\n' + ROWS.format(1, 2, 3), [1, 2, 3]),
        ("V1 V2 V3\n" + ROWS.format(*"ABC").replace(",", " "), "ABC"),
        (",To_S,To_I,To_R\n" + ROWS.format("From_S", "From_I", "From_R"), "SIR"),
        (",Next 2,Next 0,Next 1\n" + ROWS.format(*(f"Current {i}" for i in "201")), [2, 0, 1]),
        (",to a,to b,to c\n" + ROWS.format(*"abc"), "abc"),
        (",tom,toe,top\n" + ROWS.format("tom", "toe", "top"), ["tom", "toe", "top"]),
        (",00,01,10\n" + ROWS.format("00", "01", "10"), ["00", "01", "10"]),
        (",01,02,03\n" + ROWS.format(1, 2, 3), [1, 2, 3]),
        ("from,A,B,C\n" + ROWS.format(*"ABC") + "All,0.1,0.3,0.6", "ABC"),
        (",A,B,C\n" + ROWS.format(*"ABC") + "Grand Total,10%,30%,60%", "ABC"),
        ("to,A,B,C\nfrom,,,\n" + ROWS.format(*"ABC"), "ABC"),
        (",A,B,C\n#A,1,0,0\n" + ROWS.format(*"ABC") + "# D,0,1,0", "ABC"),
        ("# 0.5,0.5,0\n" + BARE, range(3)),
        ("# 1,0,0\n" + BARE, range(3)),
        ("# A,B,C\n" + BARE, "ABC"),
        ("# from,C,B,A\nA,.5,.3,.2\nB,.3,.6,.1\nC,1,0,0", "ABC"),
        ("#,A,B,C\n" + ROWS.format(*"ABC"), "ABC"),
        (",#1,#2,out\n" + ROWS.format("#1", "#2", "out"), ["#1", "#2", "out"]),
        ("state,p,target,next\n" + ROWS.format("p", "target", "next"), ["p", "target", "next"]),
        (BARE.replace("0.0,0.0", "0.0,-5.551115123125783e-17"), range(3)),
    ],
)
def test_what_programs_and_people_write(read, text, states):
    assert_is(read(text), states, P)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize(
    ("header", "states"), [("transition matrix", range(3)), ("Weather\nA,B,C", "ABC")]
)
def test_numpys_header(tmp_path, delimiter, header, states):
    np.savetxt(tmp_path / "p.txt", P, delimiter=delimiter, header=header, footer="3 by 3")
    assert_is(ssp.read_chain(tmp_path / "p.txt"), states, P)


def test_a_comment_with_a_word_for_each_column_needs_an_argument(read):
    text = "# sun rain\n.5 .5\n.25 .75"
    with pytest.raises(ValueError, match=r"'sun', 'rain' .*above.*0, 1 .*none"):
        read(text)
    assert_is(read(text, labels="above"), ["sun", "rain"], TWO)
    assert_is(read(text, labels="none"), [0, 1], TWO)


@pytest.mark.parametrize("name", ["Initial", "stationary", "π", "pi_0"])
def test_a_row_that_is_named_like_a_distribution_may_be_no_state(read, name):
    text = f",a,b\na,.5,.5\nb,.25,.75\n{name},1,0"
    with pytest.raises(ValueError, match=rf'{name}.*labels="both".*put # before'):
        read(text)
    assert_is(read(text.replace(name, f"#{name}")), "ab", TWO)
    assert_is(read(text, labels="both"), [*"ab", name], [[0.5, 0.5, 0], [0.25, 0.75, 0], [1, 0, 0]])


def test_a_row_with_no_column_is_a_state_unless_its_name_says_otherwise(read):
    assert list(read(",a,b\na,.5,.5\nb,.25,.75\nnew,1,0").states) == ["a", "b", "new"]
    text = ",a,b\nnew,1,0\na,.5,.5\nb,.25,.75"
    assert list(read(text).states) == ["new", "a", "b"]
    with pytest.raises(ValueError, match="'Initial'"):
        read(text.replace("new", "Initial"))


@pytest.mark.parametrize(
    ("corner", "rows", "columns", "transposed"),
    [
        *((c, "", "", True) for c in ("to\\from", "To / From", "next state\\current state")),
        ("", "To_", "From_", True),
        *((c, "", "", False) for c in ("from\\to", "today\\tomorrow", "", "to")),
    ],
)
def test_the_labels_say_which_side_is_left(read, corner, rows, columns, transposed):
    header = ",".join([corner, *(columns + state for state in "abc")])
    chain = read(f"{header}\n{rows}a,.2,.8,0\n{rows}b,0,.2,.8\n{rows}c,.8,0,.2")
    printed = np.array([[0.2, 0.8, 0], [0, 0.2, 0.8], [0.8, 0, 0.2]])
    assert_is(chain, "abc", printed.T if transposed else printed)


def test_a_corner_that_says_transposed_yields_only_to_the_sums(read):
    assert_is(read("to\\from,a,b,Sum\na,.5,.25,.75\nb,.5,.75,1.25\nSum,1,1,2"), "ab", TWO)
    assert_is(read("to\\from,a\na,.5\nb,.5"), "ab", [[0.5, 0.5], [0, 1]])
    assert_is(read("to\\from,a,b\na,.5,.5\nb,.25,.75"), "ab", TWO)


def test_comments_can_be_kept(read):
    text = "#1,.5,.5\nout,.25,.75"
    with pytest.raises(ValueError, match='comment=""'):
        read(text)
    assert_is(read(text, comment=""), ["#1", "out"], TWO)


@pytest.mark.parametrize(
    "text",
    [
        "From,To,Prob\n1,1,.5\n1,2,.5\n2,2,.75\n2,1,.25",
        "Moves, 2020\n\nprobability;next state;state\n50%;2;1\n1/4;1;2\n1/2;1;1\n75%;2;2\nBy me",
        ",source,target,p,n\n0,1,1,0.5,2\n1,1,2,0.5,2\n2,2,1,0.25,1\n3,2,2,0.75,3\n",
        "Source,Target,Weight\n1,1,.5\n1,2,.5\n2,2,.75\n2,1,.25",
        "from to p\n1.0e+00 1.0e+00 .5\n1.0e+00 2.0e+00 .5\n2.0 1.0 .25\n2.0 2.0 .75",
    ],
)
def test_a_list_of_moves(read, text):
    assert_is(read(text), [1, 2], TWO)


def test_a_list_is_never_matched_by_position(read):
    text = "From,To,Prob\n1,won,1\n2,lost,1"
    with pytest.raises(ValueError, match=r"alike\. If.*absorbing=\['won', 'lost'\]"):
        read(text)
    assert read(text, absorbing=["won", "lost"])[2, "lost"] == 1


def test_the_display_names_states_that_had_no_row(read):
    chain = read("From,To,Prob\na,a,.5\na,<b>,.5")
    assert_is(chain, ["a", "<b>"], [[0.5, 0.5], [0, 1]])
    assert repr(chain) == "<Chain: 2 states; made absorbing for want of a row: '<b>'>"
    assert "want of a row" in chain._repr_html_() and "<b>" not in chain._repr_html_()
    assert repr(read(BARE)) == "<Chain: 3 states>"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"absorbing": ["a"]}, "absorbing names 'a'"),
        ({"absorbing": ["b"]}, "no row for 'b', 'c'"),
        ({"by_position": True}, "square"),
        ({"labels": "top"}, '"above"'),
    ],
)
def test_arguments_that_do_not_fit(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(",a,b,c\na,.5,.25,.25", **options)


def test_a_square_table_is_matched_by_its_labels_and_not_by_position(read):
    text = "from;out;yard;barn\ngate;0;1;0\nyard;0,5;0;0,5\nbarn;0;1;0"
    with pytest.raises(ValueError, match=r"by_position=True.*absorbing=\['out'\]"):
        read(text)
    chain = read(text, absorbing=["out"])
    assert list(chain.states) == ["gate", "yard", "barn", "out"]
    assert ssp.first_visit(chain, "gate", "out").mean() == pytest.approx(4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, end):
    text = end.join(["\tété\t5 €", "été\t0,5\t0,5", "5 €\t0,25\t0,75", ""])
    assert_is(read(text, encoding), ["été", "5 €"], TWO)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows of numbers"),
        (",a,b\na,.5,.4\nb,0,1", r"chain.csv: row 'a' \(line 2\) sums to 0.9, not 1"),
        (",a,b\na,.500,.490\nb,0,1", "row 'a'.*sums to 0.99,.*printed digits"),
        (",a,b\na,1,.01\nb,0,1", "row 'a'.*sums to 1.01"),
        (",a,b\na,1/2,49/100\nb,0,1", "row 'a'.*sums to 0.99"),
        (".3,.3,.3\n0,1,0\n0,0,1", "row 0.*sums to 0.9"),
        ("0.0,0.505,0.485\n0,1,0\n0,0,1", "row 0.*sums to 0.99"),
        (",a,b\na,.5,.25\nb,.5,.75", "row 'a'.*transpose"),
        ("50,25\n50,75", "row 0.*transpose"),
        (",a,b\na,3,4\nb,2,9", "row 'a'.*counts"),
        (",a,b\na,.5,.5\nb,,", "row 'b'.*absorbing"),
        (",a,b\na,1.5,-.5\nb,0,1", "row 'a'.*'-.5' in column 'b'"),
        (",a,b\na,02-Jan,02-Jan\nb,0,1", "row 'a'.*'02-Jan'.*date"),
        (",a,b\na,nan,1\nb,0,1", "row 'a'.*'nan'"),
        (",a,b\na,1/0,1\nb,0,1", "row 'a'.*'1/0'"),
        (",a,b\na,1\nb,0,1", "row 'a'.*no cell.*column 'b'"),
        (",a,b\na,0,5,0,5\nb,0,25,0,75", "line 2.*semicolons"),
        ("0,50,0,50\n0,25,0,75", "line 1.*semicolons"),
        (".5,.5,1\n.25,.75,1", "line 1.*totals"),
        (",a,b,check\na,.5,.5,1\nb,.25,.75,1", "row 'a'.*totals"),
        (".5,.5,0\n0,.5,.5", "2 rows.*3 cells.*square"),
        (".2,.8\n.2,.8\n.5,.5", "3 rows.*2 cells"),
        ("20,80\n30,70\n50,50", "3 rows.*2 cells"),
        ("a,b,c\n.5,.5,0\n0,.5,.5", "2 rows.*3 cells"),
        ("0,1,\n.5,.5,\n0,1,", 'labels="none".*labels="above"'),
        ("a,b,from\n.5,.5,a\n.25,.75,b", "line 2.*labels belong in the first column"),
        (",a,a\na,.5,.5", "column 'a' occurs twice"),
        (",a,b\na,.5,.5\na,0,1", "row 'a' occurs twice"),
        (",0,1\n0,.5,.5\n1,0,1\n1,0,1", "row 1 occurs twice"),
        (",sun,rain\nSun,.5,.5\nrain,0,1", "no column for 'Sun'.*no row for 'sun'"),
        (",sun,rain\nsun,.5,.5\nrainy,0,1", "no column for 'rainy'"),
        (",x,y\na,.5,.5\nb,0,1", "'a', 'b'.*'x', 'y'.*by_position"),
        (",a,b,c\na,.5,.5,0\nb,0,1,0\nc;0;1;0", "line 4"),
        (";a;b, c\na;.5;.5\nb, c;one;", "row 'b, c'.*'one'"),
        (",a,b\na,.5,.5\n,0,1", "line 3 has no label"),
        (',a,b\na,.5,.5\n"b,0,1', "line 3"),
        ("to\\from,a,b\na,.5,.3\nb,.5,.6", r"row 'b' \(a column of the file\) sums to 0.9"),
        (",a,b,Total\na,.4,.6,1\nb,0,1", "row 'b'.*no cell"),
        (",a,b,Total,\na,0,1,\nb,.4,.6,1,", "row 'b'.*sums to 2"),
        ("# from to p\n1 1 .5\n1 2 .5\n2 1 .25\n2 2 .75", "From,To,Prob"),
        ("Version,2\nsun,rain\n1,0\n.5,.5", "line 1"),
        ("From,To,Prob\na,b,1\nb,a,1\na,b,1", "line 4 repeats the move from a to b"),
        ("sun,rain\n0,1", "no row for 'rain'"),
        (",To_2,To_3\n1,.5,.5\n2,0,1", "no column for 1.*no row for 3"),
        (",a,b\na,0,1\n#N/A,0,1", "no column for '#N/A'"),
        ("From,To,Prob\na,b,1\nb,a,", "line 3 needs"),
        ("From,To,Prob\na,b,1\nb,a,one", "line 3 needs.*a probability"),
        ("from,to,count\na,b,5\na,a,3\nb,b,1", "row 'a'.*sums to 8.*counts"),
        (",,0\na,a,0.5\na,b,0.5\nb,b,1.0", "From,To,Prob"),
        ("was,is,share\na,b,1\nb,a,.5\nb,b,.5", "From,To,Prob"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save the sheet as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text"),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_things_that_are_not_a_csv_file(read, tmp_path):
    with zipfile.ZipFile(workbook := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(ValueError, match=r"workbook.*save the sheet as CSV"):
        read(workbook.getvalue())
    with pytest.raises(ValueError, match="folder"):
        ssp.read_chain(tmp_path)
    for path, message in (tmp_path / "gone.csv", "no data file"), ("1,0\n0,1", "name of a file"):
        with pytest.raises(ValueError, match=message):
            ssp.read_chain(path)


def test_limits(read, monkeypatch):
    with pytest.raises(ValueError, match=r"3,000.*sparse"):
        read("1" + ",0" * (readings.MOST_FILE_STATES + 100))
    monkeypatch.setattr(text_files, "MOST_BYTES", 5)
    with pytest.raises(ValueError, match="bytes is 7"):
        read("1,0\n0,1")


@pytest.mark.parametrize("row", ["0.33,0.33,0.33", "33%,33%,33%", ".3334,.3334,.3333"])
def test_a_rounded_row_is_rescaled_and_named(read, row):
    with pytest.warns(UserWarning, match=r"rounding: row 'b' \(sum [\d.]+\)$"):
        chain = read(f",a,b,c\na,0,1,0\nb,{row}")
    printed = np.array([float(cell.rstrip("%")) for cell in row.split(",")])
    assert_is(chain, "abc", [[0, 1, 0], printed / printed.sum(), [0, 0, 1]])


def test_entries_stay_exact_for_symbolic_work(read):
    with pytest.warns(UserWarning, match="row 'a'"):
        chain = read(
            ",a,b,c\na,0.1234,0.4321,0.4444\nb,1/7,0,6/7\nc,0.3333333333333333,0,0.6666666666666666"
        )
    assert symbolic.matrix(chain).tolist() == [
        [Fraction(1234, 9999), Fraction(4321, 9999), Fraction(4444, 9999)],
        [Fraction(1, 7), 0, Fraction(6, 7)],
        [Fraction(1, 3), 0, Fraction(2, 3)],
    ]


@pytest.mark.parametrize("size", [9, 200])
def test_what_numpy_saves(tmp_path, size):
    matrix = np.random.default_rng(0).dirichlet(np.ones(size), size)
    np.savetxt(tmp_path / "full.txt", matrix)
    assert_is(ssp.read_chain(tmp_path / "full.txt"), range(size), matrix)
    np.savetxt(tmp_path / "short.csv", matrix, fmt="%.4f", delimiter=",")
    with pytest.warns(UserWarning, match="rescaled"):
        short = ssp.read_chain(tmp_path / "short.csv")
    np.testing.assert_allclose(short.matrix.toarray(), matrix, atol=2e-4)


def saved_at_random(rng):
    """Return states, a matrix in twentieths, and a table that shows them in some random way."""
    size = rng.choice([2, 2, 3, 3, 4, 7, 45])
    counts = np.zeros((size, size), dtype=int)
    for row in counts:
        np.add.at(row, rng.choices(rng.sample(range(size), rng.randint(1, size)), k=20), 1)
    style = rng.choice(["point", "comma", "percent", "bare percent", "fraction"])
    zero = rng.choice(["", "0"])

    def cell(count):
        return {
            "point": f"{count / 20:g}",
            "comma": f"{count / 20:.2f}".replace(".", ","),
            "percent": f"{5 * count}%",
            "bare percent": f"{5 * count}",
            "fraction": str(Fraction(int(count), 20)),
        }[style]

    above, beside = rng.random() < 0.7, rng.random() < 0.6
    name = rng.choice([int, lambda i: i + 1, "s{}".format, "age {}, or so".format])
    states = [name(i) if above or beside else i for i in range(size)]
    order = rng.sample(range(size), size) if above and beside else range(size)
    table = [[cell(row[j]) if row[j] else zero for j in order] for row in counts]
    if beside:
        table = [[state, *row] for state, row in zip(states, table, strict=True)]
    if above:
        table.insert(0, [rng.choice(["", "from"])] * beside + [states[j] for j in order])
    if rng.random() < 0.3:
        table = [[*row, ""] for row in table]
    if rng.random() < 0.3:
        table = [["My chain"] + [""] * rng.choice([0, len(table[0]) - 1]), [], *table]
    return states, counts / 20, table


def as_csv(table, rng):
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t"), quoting=quoting).writerows(
        table
    )
    return text.getvalue()


def test_any_mixture_of_habits_reads_as_the_clean_file(read):
    for seed in range(600):
        rng = random.Random(seed)
        states, matrix, table = saved_at_random(rng)
        try:
            assert_is(read(as_csv(table, rng)), states, matrix)
        except ValueError as error:
            # Beside a trailing separator, an empty column can be zeros or a margin.
            assert "" in table[-1] and len(matrix) < 8, seed
            assert "zeros" in str(error) or "pass labels=" in str(error), seed


def test_a_spoilt_entry_is_never_read_as_another_chain(read):
    for seed in range(600):
        rng = random.Random(seed)
        _, matrix, table = saved_at_random(rng)
        row = rng.choice(table[-len(matrix) :])
        row[max(i for i, cell in enumerate(row) if cell != "")] = rng.choice(["x", "17.371", "777"])
        with pytest.raises(ValueError, match=r"line \d|no column for"):
            read(as_csv(table, rng))
