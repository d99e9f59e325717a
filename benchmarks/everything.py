"""Runs every benchmark in turn, or those named."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__)
    scripts = [each for each in sorted(here.parent.glob("*.py")) if each != here]
    scripts = [here.with_name(f"{name}.py") for name in sys.argv[1:]] or scripts
    failed = []
    for script in (each for each in scripts if "__main__" in each.read_text()):
        print(f"\n== {script.name}", flush=True)
        if subprocess.run([sys.executable, script]).returncode:
            failed.append(script.name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
