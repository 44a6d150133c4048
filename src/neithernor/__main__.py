import sys

from neithernor.cli import main

sys.exit(main())
