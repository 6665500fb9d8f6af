"""``python -m phasediag``."""

from phasediag.cli.app import main

main()
