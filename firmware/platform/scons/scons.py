"""Starts the SCons that pip installed, where PlatformIO would download its own."""

import atexit
import gc

# A build is over in a second, and collecting garbage, also at its exit, would be a tenth of that.
gc.disable()
atexit.register(gc.freeze)

from SCons.Script.Main import main  # noqa: E402

main()
