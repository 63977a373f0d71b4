import pytest

from bnbench import ReadOptions, UserError, learn, load_data


def test_simulated_rows_are_said_to_be_so(caplog):
    load_data("sachs-continuous")
    assert not caplog.messages
    load_data("sachs")
    load_data("cancer")
    sachs, cancer = caplog.messages
    assert "simulated" in sachs and "sachs-continuous and sachs-interventional" in sachs
    assert "simulated" in cancer and "real" not in cancer


def test_reading_options_keep_the_interventions():
    data = load_data("sachs-interventional", ReadOptions(drop=["pkc"]))
    assert set(data.interventions) == {"akt", "mek", "pip2", "pka"}


@pytest.mark.parametrize("method", ["mmhc", "lbna"])
def test_a_refusal_of_missing_cells_names_a_criterion_that_takes_them(method):
    with pytest.raises(UserError, match="Use --criterion adaptive, impute them"):
        learn("asia-missing", method)
    assert learn("asia-missing", method, "adaptive").graph.edges
    with pytest.raises(UserError, match=r"missing\. Impute them"):
        learn("asia-missing", "aracne")
