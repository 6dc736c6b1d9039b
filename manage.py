#!/usr/bin/env python
import sys
from importlib.util import find_spec

if __name__ == "__main__":
    if find_spec("django") is None:
        sys.exit("This Python lacks the dependencies. Run `make install`, then `.venv/bin/python manage.py`.")
    from sombench_site.cli import main

    main()
