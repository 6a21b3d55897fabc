"""Install sspkit into .venv, if that is not done yet, and run one of its commands.

    python3 run.py lab      open the course in JupyterLab
    python3 run.py test     run every test (further arguments go to pytest)
    python3 run.py book     build the course as a static website
    python3 run.py slides   turn the lectures into slides
    python3 run.py --help   list the other commands

On Windows, type py for python3.
"""

# Only the standard library, and no new syntax: an old Python must get as far as the message.
import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")

#: The optional dependencies that a command needs, by their names in pyproject.toml.
EXTRAS = {"test": "test", "book": "book"}
#: Windows's limit on a path, and how far below the clone JupyterLab's deepest file lies.
LONGEST_PATH, DEEPEST_FILE = 259, 161


def check_path_length():
    """Stop if the install would pass the limit, which Windows may or may not have had lifted."""
    room = LONGEST_PATH - DEEPEST_FILE - 1
    if len(str(ROOT)) <= room:
        return
    probe = ROOT / ("x" * DEEPEST_FILE)
    try:
        probe.touch()
        probe.unlink()
    except PermissionError:
        pass  # A folder that is read-only may have all that it needs.
    except OSError:
        sys.exit(
            f"This folder's path has {len(str(ROOT))} characters, which leaves too few for "
            f"JupyterLab's files. Move it to a path of at most {room}, such as C:\\sspkit, "
            "or turn on long paths in Windows."
        )


def mend_path_file():
    """Make the .pth file that points to the clone relative, and so plain ASCII.

    It is written as UTF-8, but before 3.12.4 Python reads it in the locale's encoding. So in a
    folder called José sspkit would not be found, and in Álvaro Python would not even start.
    """
    for pattern in ("Lib/site-packages", "lib/*/site-packages"):
        for path in VENV.glob(f"{pattern}/*sspkit.pth"):
            if not path.read_bytes().isascii():
                path.write_text(os.path.relpath(ROOT, path.parent), encoding="ascii")


def create_environment():
    """Make .venv, unless it is there and works."""
    if PYTHON.exists():
        probe = subprocess.run([PYTHON, "-c", "import pip"], capture_output=True)
        if probe.returncode == 0:
            return
    print(f"Creating {VENV}", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit(
            f"Could not create {VENV}. If it exists, delete it and try again. "
            "On Debian and Ubuntu, first run: sudo apt install python3-venv"
        )


def install(extra):
    """Install the checkout, unless this pyproject.toml was installed from here before."""
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extra or 'course'}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing what the course needs. The first time takes a few minutes.", flush=True)
    target = f".[{extra}]" if extra else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--editable", target], cwd=ROOT):
        sys.exit("pip could not finish: its reason is above. Run this command again to resume.")
    included = EXTRAS.values() if extra == "test" else [extra or "course"]  # test has them all.
    for part in ("course", *included):
        (VENV / f"installed-{part}").write_text(wanted)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"sspkit needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if not arguments:
        sys.exit(__doc__)
    sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows lacks most letters.
    check_path_length()
    mend_path_file()  # After an install by hand, or one that was cut short.
    create_environment()
    install(EXTRAS.get(arguments[0]))
    mend_path_file()

    os.environ["PATH"] = os.pathsep.join([str(SCRIPTS), os.environ.get("PATH", os.defpath)])
    command = [str(PYTHON), "-m", "sspkit", *arguments]
    if arguments[0] == "test":
        os.chdir(ROOT)
        os.environ["TQDM_DISABLE"] = "1"  # As in tests/conftest.py, which one notebook lacks.
        command[2:4] = ["pytest", "--numprocesses=auto", "--maxprocesses=4"]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows cannot replace a process. Leave Ctrl+C to the child, so that it stops in good order.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to resume.")
