#!/usr/bin/env python
from sombench_site.cli import main

if __name__ == "__main__":
    main()
