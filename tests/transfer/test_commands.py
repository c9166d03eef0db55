import json

from typer.testing import CliRunner

from edge_assistant.cli.main import app


def command(*arguments, stdin=""):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin)


def test_export_import_list_and_undo(memory, other, tmp_path):
    memory.add("I keep bees.")
    file, there = tmp_path / "backup.age", ("--home", other.store.db.home)
    assert "encrypted" in command("export", "--encrypt", file, stdin="open sesame\n").stdout
    assert "1 fact from the backup" in command(*there, "import", file, stdin="open sesame\n").stdout
    (listed,) = json.loads(command(*there, "imports", "list", "--json").stdout)
    assert command(*there, "imports", "resume").exit_code == 0
    assert "--yes" in str(command(*there, "imports", "undo", listed["id"]).exception)
    assert len(other.facts()) == 1
    assert command(*there, "imports", "undo", listed["id"], "--yes").exit_code == 0
    assert other.facts() == []


def test_private_mode_imports_nothing(home, write):
    assert "private" in str(command("--private", "import", write("facts.txt", "I keep bees.")).exception)
    assert not home.exists()


def test_a_refusal_is_one_line_on_stderr(run, write):
    result = run("import", write("cut.jsonl", '{"format": "edge-assis'))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
