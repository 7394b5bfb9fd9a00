"""The start of halostep-plot, which is a zip archive of this file and the package."""

import sys

try:
    from halostep.plotting.command import main
except ImportError as missing:
    sys.exit(f"halostep: plotting needs Python's h5py and matplotlib ({missing})")

sys.exit(main())
