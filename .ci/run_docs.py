"""Run what the given pages show, each page in a new folder that holds only data/, examples/ and pipelines/.

`sh` and `python` blocks are run, `yaml` blocks with stages are checked, and links to files and headings must exist.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COMMANDS = {
    "sh": ["bash", "-euo", "pipefail"],
    "python": [sys.executable],
    "yaml": ["skymill", "check"],
}


def leads_somewhere(link: str, page: Path) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def faults_of(page: Path) -> list[str]:
    text = page.read_text()
    links = re.findall(r"\]\((?!\w+:)([^)]+)", text)
    faults = [f"{page}: there is no {link}" for link in links if not leads_somewhere(link, page)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for shipped in "data", "examples", "pipelines":
            shutil.copytree(shipped, folder / shipped)
        for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            language, code = block.groups()
            if language not in COMMANDS or (language == "yaml" and "stages:" not in code):
                continue
            # Pipelines in the docs name kernels as the examples beside them do.
            script = folder / "examples" / f"shown.{language}"
            script.write_text(code)
            command = [*COMMANDS[language], str(script)]
            run = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False
            )
            if run.returncode != 0:
                line = text.count("\n", 0, block.start()) + 1
                faults.append(f"{page}:{line}: exit status {run.returncode}\n{run.stdout}{run.stderr}")
    return faults


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        found = [fault for faults in pool.map(faults_of, map(Path, sys.argv[1:])) for fault in faults]
    sys.exit("\n".join(found) if found else 0)
