from gridci import project
from tests import support


def test_our_own_bug_is_exit_3_without_a_traceback(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "load", lambda _: {}["key"])
    result = support.run(tmp_path, "validate")
    assert (result.exit_code, result.stdout) == (3, "")
    assert result.stderr == (
        "error: a bug in gridci: KeyError: 'key'\n"
        " = help: please report it, with the traceback that GRIDCI_DEBUG=1 prints\n"
    )


def test_a_misspelt_command_gets_a_suggestion(tmp_path):
    result = support.run(tmp_path, "genrate")
    assert result.exit_code == 2
    assert result.stderr.splitlines()[-1] == "Error: No such command 'genrate': did you mean `generate`?"
