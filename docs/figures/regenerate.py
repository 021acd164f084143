"""Run every experiment, or those named, and put its figures beside this file."""

import contextlib
import sys
import tempfile
from pathlib import Path

import svmlab

HERE = Path(__file__).resolve().parent


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in names:
            finding = svmlab.run([f"experiment={name}"]).finding
            print(f"experiment={name}", *finding.lines, "", sep="\n")
            for file, content in finding.figures.items():
                (HERE / name).with_suffix(Path(file).suffix).write_bytes(content)


if __name__ == "__main__":
    main(sys.argv[1:] or sorted(path.stem for path in HERE.parents[1].glob("experiments/*.yaml")))
