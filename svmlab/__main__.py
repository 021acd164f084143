import sys

from svmlab.cli.main import main

sys.exit(main())
