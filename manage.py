#!/usr/bin/env python
from storefront.config.cli import main

if __name__ == "__main__":
    main()
