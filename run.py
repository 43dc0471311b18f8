"""Broodmind's entry point. Try: python run.py --vs very_easy"""

import sys

REQUIRED_PYTHON = (3, 14)
LADDER_PYTHON = (3, 12)

if __name__ == "__main__":
    version = tuple(sys.version_info[:2])
    is_ladder_match = any(argument.startswith("--GamePort") for argument in sys.argv)
    if version != REQUIRED_PYTHON and not (is_ladder_match and version >= LADDER_PYTHON):
        message = (
            "Error: Broodmind needs Python {0}.{1}, not {2}.{3}. Create its environment with python{0}.{1} -m venv"
        )
        sys.stderr.write(
            message.format(*(REQUIRED_PYTHON + version)) + " .venv (on Windows, py -3.14 -m venv .venv).\n"
        )
        sys.exit(2)
    try:
        if is_ladder_match:  # the ladder's image may lack click
            from ladder.join import main as join

            join(sys.argv[1:])
        else:
            from cli.main import main

            main()
    except ModuleNotFoundError as error:
        sys.stderr.write("Error: " + str(error) + ". Install Broodmind's dependencies with: pip install -e .\n")
        sys.exit(2)
