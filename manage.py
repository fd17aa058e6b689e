#!/usr/bin/env python
"""The same as the `evalsite` command."""

import sys

from evalsite.cli import main

if __name__ == "__main__":
    sys.exit(main())
