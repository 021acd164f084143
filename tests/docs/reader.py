"""A reader who does what a page shows, from top to bottom, in the working directory.

| Block | What happens |
| --- | --- |
| sh | Each command must exit with 0 |
| console | The same for each `$ command`, which must print the lines below it |
| python, pycon | Executed, or run as a doctest, in the page's one namespace |
| Any with `# FOLDER/FILE` in its first two lines | Written to that file. A plugin must load |
| text | Nothing |

`outputs/FOLDER` and `RUN_ID` stand for the last run. A block is only composed or compiled if it has
`<!-- not run: REASON -->` above it, or names a server's address.
"""

import doctest
import io
import re
import shlex
import subprocess
import tomllib
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import svmlab
from docs.pages import ROOT
from docs.samples import python_names
from svmlab.cli.main import main
from svmlab.cli.overrides import expand
from svmlab.cli.runner import job_of
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.stored_run import newest_run

FILE_NAME = re.compile(r"(?:.*\n)??# ((?:plugins|experiments|conf)/[\w/]+\.\w+)")
ADDRESS = re.compile(r"\b(?!sqlite|file)\w+://")
COMMAND = re.compile(r"(?:python -m )?svmlab\b(.*)")
GALLERY = "|".join(path.stem for path in ROOT.glob("experiments/*.yaml"))
STANDING_EXCUSES = {
    r"python3 -m venv |\. \.venv/|pip install ": "It installs, as .ci/run does",
    r"python -m pytest|\.ci/run": "It runs these tests",
    r"python -m benchmarks|python docs/figures/": "It takes minutes, and needs a quiet machine",
    r"dask (scheduler|worker) |svmlab ui": "It is a server, and never ends",
    rf"svmlab experiment=({GALLERY})$": "tests/experiments runs it, and checks its finding",
}
DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")
# Another processor may round otherwise.
LAST_DIGIT_SLACK = 2.5


class Reader:
    def __init__(self):
        self.names = {"__name__": "page", **python_names()}

    def follow(self, block):
        if ADDRESS.search(block.text):
            block = replace(block, excuse="It names a server, and tests connect to none")
        if named := FILE_NAME.match(block.text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(block.text, encoding="utf-8")
            load_local_plugins()
        elif block.language in ("sh", "console"):
            for line, shown in sessions(block):
                printed = "".join(type_in(words, block.excuse) for words in commands(line))
                assert block.excuse or is_shown(shown, printed), f"{line} printed:\n{printed}"
        elif block.language == "python":
            code = compile(block.text if block.excuse else filled(block.text), "<page>", "exec")
            if not block.excuse:
                exec(code, self.names)
        elif block.language == "pycon":
            self._doctest(block)
        elif block.language == "toml":
            tomllib.loads(block.text)
        else:
            assert block.language == "text", "Name the block's language, or its file."

    def _doctest(self, block):
        test = doctest.DocTestParser().get_doctest(filled(block.text), self.names, "page", None, 0)
        runner, report = doctest.DocTestRunner(ShownOutput(), verbose=False), []
        if not block.excuse:
            runner.run(test, out=report.append, clear_globs=False)
        self.names = test.globs
        assert not report, "".join(report)


class ShownOutput(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return is_shown(want, got)


def sessions(block):
    """Each command line, with the output that the page shows for it."""
    text = block.text.replace("\\\n", " ")
    if block.language == "sh":
        return [(line, "...") for line in text.splitlines()]
    return [each.partition("\n")[::2] for each in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def commands(line):
    return [words for each in line.split(" && ") if (words := shlex.split(each, comments=True))]


def type_in(words, excuse):
    """What the command prints. One with an excuse has its config composed, and prints nothing."""
    line = shlex.join(words)
    excuse = excuse or next(
        (why for key, why in STANDING_EXCUSES.items() if re.match(key, line)), ""
    )
    if words[0] == "head" and not excuse:
        return subprocess.check_output(words, text=True)
    if not (command := COMMAND.fullmatch(line)):
        assert excuse, f"This cannot be run, and no reason is given: {line}"
        return ""
    if excuse:
        compose(shlex.split(command[1]))
        return ""
    arguments = shlex.split(filled(command[1]))
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        status = main(arguments)
    assert status == 0, f"{line} printed:\n{printed.getvalue()}"
    return printed.getvalue()


def compose(words):
    settings = [word for word in words if word != "-m" and not word.startswith("hydra")]
    if all("=" in word and not word.startswith(("resume=", "repeat=")) for word in settings):
        for overrides in expand(settings, multirun="-m" in words):
            job_of(overrides)


def filled(text):
    if "outputs/FOLDER" not in text and "RUN_ID" not in text:
        return text
    run = newest_run(False) or svmlab.run(["dataset=iris", "tuning=none", "evaluation=holdout"])
    return text.replace("outputs/FOLDER", str(run.folder)).replace("RUN_ID", run.run_id)


def is_shown(shown, printed):
    """Spacing is free, `...` stands for anything, and a decimal's last digit may differ."""
    pieces = DECIMAL.split(" ".join(shown.replace("...", "…").split()))
    texts = (re.sub(r"(\\ )?…(\\ )?", ".*?", re.escape(each)) for each in pieces[::2])
    found = re.fullmatch(
        r"(?<![\d.])(-?\d+\.?\d*(?:e[-+]?\d+)?)".join(texts), " ".join(printed.split())
    )
    return bool(found) and all(map(is_close, pieces[1::2], found.groups()))


def is_close(shown, printed):
    last_digit = 10.0 ** Decimal(shown).as_tuple().exponent
    return abs(float(shown) - float(printed)) <= LAST_DIGIT_SLACK * last_digit
