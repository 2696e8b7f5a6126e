"""Set up, then open JupyterLab on the tour. Arguments go to `splinewidgets lab`."""

import sys
from contextlib import suppress

from environment import TOOLS, install, run

install("lab")
with suppress(KeyboardInterrupt):
    run(TOOLS / "splinewidgets", "lab", *sys.argv[1:])
