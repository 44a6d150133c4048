import pytest


@pytest.mark.parametrize("command", ["screen", "fit-rule", "eval-rule", "review"])
@pytest.mark.parametrize("text", [(), ("--text", "bdy")])
def test_the_columns_are_listed_before_a_model_is_opened(run, tmp_path, command, text):
    (table := tmp_path / "posts.csv").write_text("body,label\nHello,1\n")
    (no_model := tmp_path / "empty").mkdir()
    done = run(command, table, *text, "--rule", "it is rude", "--model", no_model)
    assert done.status == 2 and "'body', 'label'" in done.err
