"""The `glovebox` command, for those who installed the package."""

import os
import sys

from ._child import executable
from ._errors import Error


def main() -> None:
    try:
        program = executable()
    except Error as error:
        sys.exit(f"glovebox: {error}")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
