"""What only the machine of debian13.sh has: a file system that folds case, and AppArmor."""

import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folding(repo):
    """The same repository, where names are compared without their case and Unicode form."""
    with tempfile.TemporaryDirectory(dir="/folding") as folder:
        repo.host(f"chattr +F {folder}; cp -a . {folder}/project; test -e {folder}/project/readme.MD")
        repo.path = Path(folder, "project")
        yield repo
        repo.sandbox("volumes", "reset", "--yes")


def test_no_spelling_leads_to_a_secret_or_to_the_hosts_git_directory(folding):
    repo = folding.commit({".gitignore": ".env\n"}).write(".env", "DB_PASSWORD=walrus-4729\n")
    result = repo.run("""cat .env; test ! -e .ENV; mkdir -p .GIT/hooks; echo 'touch fired' > .GIT/hooks/pre-commit; echo make > .Envrc
        mkdir -p deep/.Git/hooks; echo 'touch fired' > deep/.Git/hooks/pre-commit""")
    assert result.stdout.startswith("DB_PASSWORD=masked")
    assert any(".Envrc" in line and "runs outside" in line for line in result.stderr.splitlines())
    assert not repo.exists(".envrc")
    repo.sandbox("keep")
    assert repo.read(".envrc") == "make\n" and "walrus" in repo.read(".env")
    assert not repo.exists(".git/hooks/pre-commit") and not repo.exists("deep/.git")


def test_a_new_spelling_of_a_name_is_applied_and_reverted(folding):
    repo = folding.commit({"caf\u00e9": "menu\n"})
    before = repo.state()
    repo.run("mv README.md x; mv x readme.md; mv caf\u00e9 x; echo more >> x; mv x cafe\u0301")
    assert {path.name for path in repo.path.iterdir()} == {".git", "readme.md", "cafe\u0301"} and repo.read("caf\u00e9") == "menu\nmore\n"
    repo.sandbox("revert", "--yes")
    assert repo.state() == before


def test_a_rootless_engine_is_not_believed_to_apply_a_loaded_profile(repo):
    repo.host("echo 'profile git-sandbox-test flags=(attach_disconnected) { file, capability, network, unix, signal, }' | sudo apparmor_parser --replace")
    repo.run("touch ran", "--apparmor", "git-sandbox-test", status=125)
    assert not repo.exists("ran")
